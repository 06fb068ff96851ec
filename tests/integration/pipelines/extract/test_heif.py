"""HEIC pictures, with and without the optional pillow-heif."""

import os
import sys

import pillow_heif
import pytest

from tests.support.files import needs, picture, saved, zipped

HEIC = saved(pillow_heif.from_pillow(picture("Harbour tariff")), enc_params={"preset": "ultrafast"})


@pytest.fixture
def without_heif(tmp_path):
    """The environment for a command in which pillow-heif cannot be imported, nor in its child processes."""
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text("import sys; sys.modules['pillow_heif'] = None")
    return {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}


def test_a_picture_is_found_by_name_and_is_read_once_the_extra_is_installed(rig, folder, without_heif):
    rig.add(folder, extraction={"ocr": "none"}).write("/quay.heic", HEIC)
    folder.write("/pier.png", saved(picture("Pier"), "PNG"))

    assert rig.run("sync", env=without_heif, forked=False).returncode == 0

    waiting = rig.files()["/quay.heic"]
    assert (waiting["extraction"]["status"], "thumbnail" in waiting) == ("unsupported", False)
    assert "install docferry[heif]" in waiting["extraction"]["reason"]
    assert "thumbnail" in rig.files()["/pier.png"]
    assert rig.search("quay") == ["/quay.heic"]
    assert "docferry[heif]" in rig.run("check", env=without_heif, forked=False).stdout

    assert rig.sync().downloaded == 1
    assert (rig.statuses()["/quay.heic"], "thumbnail" in rig.files()["/quay.heic"]) == ("empty", True)


def test_a_picture_that_was_read_stays_as_it_is_without_the_extra(rig, folder, monkeypatch):
    rig.add(folder, extraction={"ocr": "none"}).write("/quay.heic", HEIC)
    rig.sync()
    # Earlier releases always had the decoder and stored no condition for it. Their documents are like this one.
    assert "heif" not in str(rig.files()["/quay.heic"]["extraction"]["conditions"])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)

    assert rig.sync().downloaded == 0
    assert "thumbnail" in rig.files()["/quay.heic"]


@needs("tesseract")
@pytest.mark.parametrize("data", [HEIC, zipped(scan=HEIC)], ids=["alone", "in an archive"])
def test_ocr_needs_the_extra_and_says_so(extract, monkeypatch, data):
    assert "Harbour tariff" in extract(data).body
    monkeypatch.setitem(sys.modules, "pillow_heif", None)

    content = extract(data, thumbnails=False)

    assert "docferry[heif]" in content.reason
    assert "pillow-heif=off" in content.conditions
