"""What counts as exposed, and CSV that a spreadsheet takes for text."""

import csv
import io

import pytest

from docferry.app.admin.exposure import exposures
from docferry.app.admin.own_domains import stated_domains
from docferry.cli.csv_output import print_csv
from docferry.errors import UsageError
from pipelines.index.search.listing import ListedFile


def file(path, *readers, denied=()):
    return ListedFile("files", path, path, "", frozenset(readers), frozenset(denied))


@pytest.mark.parametrize(
    ("reader", "open_to"),
    [
        ("anyone", "anyone"),
        ("domain:example.com", "domain"),
        ("domain:partner.org", "outside"),
        ("user:pat@partner.org", "outside"),
        ("user:pat@notexample.com", "outside"),
        ("user:pat@sub.example.com", "outside"),
        ("group:all@partner.org", "outside"),
        ("group:all@example.com/partner.org", "outside"),
        ("group:all@partner.org/example.com", None),
        ("user:ann@example.com", None),
        ("group:g:1234", None),
        ("permission:wiki:a@b", None),
        ("gid:100", None),
        ("nobody", None),
    ],
)
def test_which_readers_expose_a_file(reader, open_to):
    assert [row.open_to for row in exposures([file("/a", reader)], {"example.com"})] == ([open_to] if open_to else [])


def test_files_are_counted_by_folder_and_reader_unless_that_reader_is_denied():
    pat = "user:pat@partner.org"
    files = [
        file("/HR/a", "anyone", pat),
        file("/HR/Pay/b", pat),
        file("/HR/c", "anyone", pat, denied=[pat]),
        file("/HR/d", pat, denied=["anyone"]),
        file("/e", "anyone"),
    ]

    assert [row[1:] for row in exposures(files, set())] == [
        ("/", "anyone", "anyone", 1, "e"),
        ("/HR", "anyone", "anyone", 2, "a"),
        ("/HR", "outside", pat, 1, "a"),
        ("/HR/Pay", "outside", pat, 1, "b"),
    ]


def test_domains_are_taken_as_people_type_them():
    assert stated_domains(["Example.com, @example.org", "b.example"]) == {"example.com", "example.org", "b.example"}
    with pytest.raises(UsageError, match=r"ann@example\.com is not a domain"):
        stated_domains(["ann@example.com"])


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", '"=1', "＝1")),
        ("a;=1", "a;'=1"),
        ("\t=1", "\\t=1"),
        ("a\r\n=1\x1b", "a\\r\\n=1\\x1b"),
        ('/a-b, "c"=乗', '/a-b, "c"=乗'),
        (-1, "-1"),
        (None, ""),
    ],
)
def test_no_text_becomes_a_formula_or_a_further_row(value, cell, capsys):
    print_csv(["a", "b"], [[value, "end"]])

    assert list(csv.reader(io.StringIO(capsys.readouterr().out))) == [["a", "b"], [cell, "end"]]
