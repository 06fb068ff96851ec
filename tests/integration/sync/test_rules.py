import os
import re
from pathlib import Path

import pytest

from pipelines.default_excludes import DEFAULT_EXCLUDES
from sync.model.rules import Rules


@pytest.mark.parametrize(
    ("include", "exclude", "kept", "left_out"),
    [
        ([], ["*.tmp"], ["/a.tmpl"], ["/a.TMP", "/two\nlines/b.tmp"]),
        ([], ["/archive/"], ["/archive", "/deep/archive/a", "/archive2/a"], ["/Archive/a", "/archive/deep/a"]),
        ([], ["./archive"], ["/deep/archive/a"], ["/archive/a"]),
        ([], ["B\xfcro/", "STRASSE"], ["/buro/a"], ["/BU\u0308RO/a", "/Straße"]),
        ([], ["bu\u0308ro/"], [], ["/B\xfcro/a"]),
        ([], ["#recycle"], [], ["/deep/#recycle/a"]),
        ([], ["/docs/**", "!/docs/keep.txt"], ["/docs/keep.txt"], ["/docs/a", "/docs/deep/keep.txt"]),
        ([], ["/docs/", "!keep.txt"], ["/keep.txt"], ["/docs/keep.txt"]),
        ([], ["/Public/payroll [final] #2.csv"], ["/Public/payroll.csv"], ["/public/Payroll [final] #2.csv"]),
        ([], ["Report [2024-01]/", "/a\\b", "/edge "], ["/Report 2/a"], ["/x/Report [2024-01]/a", "/a\\b", "/edge "]),
        ([], ["*.csv", "!/a [1].csv"], ["/a [1].csv"], ["/a [2].csv"]),
        (["/Plans [old]/"], [], ["/Plans [old]/deep/a"], ["/Plans/a"]),
        ([], ["hr/", "/*", "!/Public"], ["/Public/deep/a"], ["/Public/hr/a", "/Other/a"]),
        ([], ["*", "!*/", "!*.txt"], ["/deep/a.txt"], ["/deep/a.pdf", "/#recycle/a.txt"]),
        ([], [], ["/env", "/deck.key", "/a/snapshot/b"], ["/a/.ENV", "/.snapshot/a", "/@eaDir/a", "/._a", "/~$a.docx"]),
        ([], ["!.env", "!/a/#recycle/"], ["/x/.env", "/a/#recycle/b"], ["/#recycle/b", "/a/#recycle/.DS_Store"]),
        ([], ["/*", "!/Public", "!/Public/**"], ["/Public/a"], ["/Public/.env", "/Public/#recycle/a"]),
        ([], ["/HR/Pay/", "Q1∕Q2.txt"], ["/HR∕News/a"], ["/HR∕Pay/a", "/x/Q1∕Q2.txt"]),
        (["/Public/", "/HR∕Pay/"], [], ["/HR∕Pay/a"], ["/Public∕Private/a", "/Public∕a.txt"]),
        ([], ["/hr/**/"], ["/a"], ["/hr/a", "/hr/deep/a"]),
        ([], ["**/"], ["/a"], ["/hr/a"]),
        ([], ["/IT/*", "!/IT/*.*", "!/IT/.netrc"], ["/IT/a.txt", "/IT/.netrc"], ["/IT/.env"]),
        ([], ["!._*"], ["/._a"], ["/.env"]),
        (["*.pdf"], [], ["/deep/er/a.PDF"], ["/a.txt"]),
        (["/team/docs/"], ["draft*"], ["/Team/Docs/deep/a"], ["/team/a", "/team/docs/Draft 1", "/docs/a"]),
        (["/*/reports/**", "!*.csv"], [], ["/x/reports/deep/a"], ["/x/reports/a.csv", "/x/a"]),
        (["**/[0-9]*/*.txt"], [], ["/x/y/2024/a.txt"], ["/x/y/a.txt"]),
    ],
)
def test_what_patterns_mean(include, exclude, kept, left_out):
    rules = Rules(include, exclude)

    assert [path for path in kept + left_out if not rules.excluded_by(path)] == kept


def test_excluded_files_are_never_downloaded_and_other_folders_not_even_named(rig, source):
    for path in ("/docs/a.txt", "/docs/b.tmp", "/private/c.txt"):
        source.write(path, path.encode())
    rig.add(source, include=["/docs/"], exclude="*.tmp")

    assert rig.sync().downloaded == 1
    assert rig.documents().keys() == {"/docs", "/docs/a.txt"}


def test_a_changed_rule_takes_effect_in_the_next_job(rig, source):
    for path in ("/one/a.txt", "/two/b.txt", "/c.txt"):
        source.write(path, path.encode())
    rig.add(source, exclude=["one/"])
    rig.sync()
    rig.add(source, exclude=["two/"])

    assert rig.sync().downloaded == 1
    assert rig.texts().keys() == {"/one/a.txt", "/c.txt"}


def test_changes_inside_an_excluded_folder_stay_out(rig, source):
    rig.add(source, exclude=["/archive/"]).write("/archive/deep/old.txt", b"old")
    rig.sync()
    source.write("/archive/deep/old.txt", b"edited")
    source.write("/archive/deep/new/a.txt", b"new")

    assert rig.sync().downloaded == 0
    assert rig.documents() == {}


def test_moves_into_and_out_of_the_rules_arrive(rig, source):
    for path in ("/archive/back/deep/a.txt", "/going/b.txt", "/drafts/old/c.txt", "/drafts/d.txt"):
        source.write(path, path.encode())
    rig.add(source, exclude=["/archive/", "/drafts/old/"])
    rig.sync()
    source.move("/archive/back", "/back")
    source.move("/going", "/archive/gone")
    source.move("/drafts", "/final")

    assert rig.sync().kind == "incremental"
    assert rig.texts().keys() == {"/back/deep/a.txt", "/final/old/c.txt", "/final/d.txt"}


def test_an_excluded_local_folder_is_not_walked(rig, folder, monkeypatch):
    walked, scandir = [], os.scandir
    rig.add(folder).write("/docs/.snapshot/hourly/a.txt", b"copy")
    monkeypatch.setattr(os, "scandir", lambda path: walked.append(str(path)) or scandir(path))

    rig.sync()

    assert any("docs" in path for path in walked)
    assert not any(".snapshot" in path for path in walked)


def test_litter_is_left_out_of_every_source_until_it_is_brought_back(rig, source):
    for path in ("/a.txt", "/app/.env", "/#recycle/old.txt", "/~$a.docx"):
        source.write(path, path.encode())
    rig.add(source)
    assert rig.sync().downloaded == 1
    assert "the default pattern #recycle" in rig.run("explain", "/#recycle/old.txt").stdout

    rig.add(source, exclude="!#recycle")
    rig.sync()

    assert rig.texts().keys() == {"/a.txt", "/#recycle/old.txt"}


def test_the_manual_lists_every_default():
    manual = (Path(__file__).parents[3] / "docs/configuration.md").read_text()
    rows = re.findall(r"^\| ([A-Z][a-z ]+) \| (`.*`) \|$", manual.partition("### Left out by default")[2], re.MULTILINE)

    assert {kind.lower(): tuple(names.strip("`").split("`, `")) for kind, names in rows} == DEFAULT_EXCLUDES
