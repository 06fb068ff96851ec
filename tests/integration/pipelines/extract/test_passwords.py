"""Encrypted files, and the passwords that open them."""

import pikepdf
import pytest

from tests.support import sandboxed_parsers
from tests.support.files import PDF_LINES, locked_zip, pdf, saved, zipped

LOCKED_PDF = saved(pdf(PDF_LINES, Title="Drill"), encryption=pikepdf.Encryption(user="pässword", owner="other"))


def test_a_password_from_the_list_opens_a_file_and_a_member(extract):
    for data in (LOCKED_PDF, zipped(drill=LOCKED_PDF)):
        assert "lifeboat" not in (extract(data, passwords=["wrong"]).body or "")
        assert "lifeboat" in extract(data, passwords=["wrong", "pässword"]).body
    assert "password" in extract(zipped(drill=LOCKED_PDF)).reason
    locked = extract(LOCKED_PDF, passwords=["wrong"])
    assert (locked.status, locked.thumbnail, locked.properties) == ("encrypted", None, {})


def test_an_encrypted_zip_gives_names_until_it_has_the_password(extract):
    archive = locked_zip("anchor", **{"wages.txt": "confidential sums"})
    locked, opened = (extract(archive, passwords=passwords) for passwords in (["no"], ["no", "anchor"]))
    assert (locked.status, locked.body) == ("encrypted", "wages.txt")
    assert (opened.status, opened.body.split()) == ("ok", ["wages.txt", "confidential", "sums"])


def test_an_archive_is_unlocked_only_once(extract, monkeypatch):
    monkeypatch.setattr("pipelines.parsers.archives.unlock", sandboxed_parsers.leave_locked)

    assert extract(locked_zip("anchor", **{"wages.txt": "sums"}), passwords=["anchor"]).body == "wages.txt"


@pytest.mark.parametrize("suffix", [".docx", ".xls", ".xlsx", ".pptx", ".pdf", ".7z", ".accdb", ".doc"])
def test_the_published_passwords_open_the_locked_files(extract, corpus, suffix):
    (entry,) = (entry for name, entry in corpus.items() if entry["expect"] == "encrypted" and name.endswith(suffix))
    content = extract(entry["path"].read_bytes(), passwords=["david", "pdfpassword", "Tika", "tika"])
    assert entry["phrases"][0].lower() in (content.body or "").lower()
