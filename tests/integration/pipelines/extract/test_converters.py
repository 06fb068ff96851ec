"""External programs that read what Tika cannot."""

import sys

import pytest

DXF = b"  0\nSECTION\n  2\nHEADER\n  9\n$ACADVER\n  1\nAC1009\n  0\nENDSEC\n  0\nEOF\n"


def program(source, **row):
    return {"types": ["image/vnd.dxf"], "command": [sys.executable, "-c", source, "{file}"]} | row


def test_a_custom_converter_is_chosen_by_type_and_sees_no_secret(extract, monkeypatch):
    monkeypatch.setenv("A_SECRET", "hunter2")
    row = program("import os, sys; print(len(open(sys.argv[1]).read()), os.environ.get('A_SECRET'))")
    assert extract(DXF, converters=[row]).body == f"{len(DXF)} None"
    assert extract(b"a plain memo", converters=[row]).body == "a plain memo"


def test_what_a_converter_unpacks_is_read_but_no_link_is_followed(extract, tmp_path):
    (private := tmp_path / "private.txt").write_text("not for the index")
    row = program(f"import os; open('a.txt', 'w').write('unpacked words'); os.symlink('{private}', 'b')", gives="files")
    assert extract(DXF, converters=[row]).body.split() == ["a.txt", "unpacked", "words"]


@pytest.mark.parametrize(
    ("row", "status", "cause"),
    [
        (program("import time; time.sleep(600)"), "failed", "timeout"),
        (program("bytearray(2 * 10**9)"), "unsupported", "cannot read the file"),
        (program("import os; os.abort()"), "failed", "cannot read the file"),
        (program("while True: print('word ' * 1000)"), "truncated", "max_text_size"),
        (program("while True: open('f', 'a').write('x' * 99999)", gives="files"), "too_large", "unpacks to more"),
        (program("", command=["absent-program", "{file}"], package="its-package"), "unsupported", "its-package"),
    ],
)
def test_a_converter_that_misbehaves_is_stopped_and_named(extract, monkeypatch, row, status, cause):
    if cause == "timeout":  # A short `timeout` would apply to Tika too, which a busy machine could miss.
        monkeypatch.setattr("pipelines.extract.context.ExtractionContext.seconds_left", 0)
    content = extract(DXF, converters=[row], max_file_size="1MB", max_text_size="10KB")
    assert content.status == status
    assert cause in content.reason


def test_without_its_program_a_format_names_the_package(extract, corpus, monkeypatch):
    monkeypatch.setenv("PATH", "")
    packages = {"PEYNEVAL.WK1": "libwps-tools", "NEWSSLID.DOC": "antiword", "test-documents.cab": "cabextract"}
    for name, package in (packages | {"testWMV.wmv": "libimage-exiftool-perl"}).items():
        content = extract(corpus[name]["path"].read_bytes())
        assert (content.status, package in content.reason) == ("unsupported", True)
