"""A change to the settings, or to what is installed, reaches the files that it affects and no others."""

import os
import sys

import pikepdf
import pytest

from tests.support.files import needs, pdf, picture, saved

LINES = [(11, "Every lifeboat was lowered and raised again, and each of them passed.")]
DXF = b"  0\nSECTION\n  2\nHEADER\n  9\n$ACADVER\n  1\nAC1009\n  0\nENDSEC\n  0\nEOF\n"
FILES = {
    "/memo.txt": b"a short memo",
    "/long.txt": b"word " * 1000,
    "/log.txt": b"entry " * 40_000,
    "/film.bin": bytes(range(256)) * 1000,
    "/page.html": b'<html><meta name="deck" content="upper"><p>words',
    "/list.xml": b'<?xml version="1.0"?><list kind="crew">names</list>',
    "/plan.dxf": DXF,
    "/drill.pdf": saved(pdf(LINES)),
    "/scan.pdf": saved(pdf(picture("Harbour tariff"))),
    "/locked.pdf": saved(pdf(LINES), encryption=pikepdf.Encryption(user="anchor", owner="other")),
}
BEFORE = {"thumbnails": False, "ocr": "none", "max_text_size": "1KB", "max_file_size": "100KB"}
CONVERTER = {"types": ["image/vnd.dxf"], "command": [sys.executable, "-c", "print('hull')", "{file}"]}


@pytest.fixture
def settings(rig, dropbox):
    for path, data in FILES.items():
        dropbox.write(path, data)
    rig.add(dropbox, extraction=dict(BEFORE))
    return rig.config["sources"]["files"]["extraction"]


def outcomes(rig):
    names = ("body", "thumbnail", "fields")
    return {path: (file["extraction"]["status"], *map(file.get, names)) for path, file in rig.files().items()}


@pytest.mark.parametrize(
    ("change", "changed", "downloads"),
    [
        ({"thumbnails": True}, {"/drill.pdf", "/scan.pdf"}, 2),
        ({"max_text_size": "2KB"}, {"/long.txt", "/log.txt"}, 2),
        ({"max_file_size": "1MB"}, {"/film.bin"}, 2),
        ({"max_file_size": "200KB"}, set(), 1),
        ({"passwords": ["anchor"]}, {"/locked.pdf"}, 1),
        ({"converters": [CONVERTER]}, {"/plan.dxf"}, 1),
        ({"fields": {"deck": "deck"}}, {"/page.html"}, 0),
        ({"fields": {"kind": {"xpath": "@kind"}}}, {"/list.xml"}, 1),
        ({"pdf_engine": "tika", "timeout": "5m"}, set(), 0),
        pytest.param({"ocr": "scans"}, {"/scan.pdf"}, 1, marks=needs("tesseract")),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_only_the_affected_files_are_read_again(rig, settings, change, changed, downloads):
    rig.sync()
    before = outcomes(rig)
    settings |= change

    assert rig.sync().downloaded == downloads

    assert {path for path, outcome in outcomes(rig).items() if outcome != before[path]} == changed
    writes = rig.write_count
    assert (rig.sync().downloaded, rig.write_count) == (0, writes)
    assert "anchor" not in str(rig.files())


def test_installing_a_converter_reaches_its_files_and_removing_it_loses_nothing(rig, settings, tmp_path):
    program = tmp_path / "plans2text"
    settings["converters"] = [CONVERTER | {"command": [str(program), "{file}"]}]
    rig.sync()
    program.write_text("#!/bin/sh\necho hull")
    os.chmod(program, 0o755)

    assert (rig.sync().downloaded, rig.search("hull")) == (1, ["/plan.dxf"])

    program.unlink()
    assert (rig.sync().downloaded, rig.search("hull")) == (0, ["/plan.dxf"])


@pytest.mark.proxy("tika")
def test_with_both_switches_off_nothing_is_downloaded_and_each_works_alone(rig, settings):
    def after(**switches):
        settings.update(switches)
        downloads, (status, body, thumbnail, _) = rig.sync().downloaded, outcomes(rig)["/drill.pdf"]
        return bool(downloads), status, bool(body), bool(thumbnail)

    assert after(text=False, thumbnails=False) == (False, "disabled", False, False)
    assert after(thumbnails=True) == (True, "disabled", False, True)
    assert rig.extractions == 0
    assert after(text=True) == (True, "ok", True, True)
    assert after(text=False) == (False, "disabled", False, True)
    assert after(text=True) == (True, "ok", True, True)
    assert after(thumbnails=False) == (False, "ok", True, False)


def test_text_past_max_file_size_gives_its_beginning(rig, source):
    rig.add(source, extraction={"max_file_size": "100KB"}).write("/log", b"first entry\n" + FILES["/log.txt"] + b"last")
    source.write("/film", FILES["/film.bin"])

    rig.sync()

    assert rig.statuses() == {"/log": "truncated", "/film": "too_large"}
    assert (rig.search("first"), rig.search("last")) == (["/log"], [])


def test_a_rename_keeps_the_thumbnail_and_works_the_title_out_again(rig, dropbox):
    rig.add(dropbox).write("/draft.pdf", saved(pdf([(24, "Lifeboat drill"), *LINES], Title="Final")))
    rig.sync()
    before = rig.files()["/draft.pdf"]
    dropbox.move("/draft.pdf", "/final.pdf")

    assert rig.sync().downloaded == 0

    after = rig.files()["/final.pdf"]
    assert (before["title"], after["title"], after["thumbnail"]) == ("Final", "Lifeboat drill", before["thumbnail"])


@pytest.mark.proxy("tika")
def test_a_thumbnail_needs_no_second_reading_and_goes_with_its_password(rig, settings):
    settings["passwords"] = ["anchor"]
    rig.sync()
    rig.tika.requests.clear()
    settings["thumbnails"] = True
    rig.sync()
    assert {request.body for request in rig.tika.requests} == {FILES["/locked.pdf"]}
    assert "thumbnail" in rig.files()["/locked.pdf"]
    settings |= {"text": False, "passwords": []}

    rig.sync()

    assert {path for path, file in rig.files().items() if "thumbnail" in file} == {"/drill.pdf", "/scan.pdf"}


def test_a_rollback_brings_back_no_text_that_the_settings_have_removed(rig, settings):
    settings["passwords"] = ["anchor"]
    rig.sync()
    assert rig.run("rebuild", "files").returncode == 0
    settings["passwords"] = []
    rig.sync()

    assert rig.run("rollback", "files").returncode == 0

    assert rig.search("lifeboat") == ["/drill.pdf"]
