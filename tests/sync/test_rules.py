import os

import pytest

from sync.rules import Rules


def admits(rules, path):
    parts = path.split("/")
    folders = ("/".join(parts[:end]) for end in range(2, len(parts)))
    return all(rules.admit(folder, True) for folder in folders) and rules.admit(path, False)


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
        (["*.pdf"], [], ["/deep/er/a.PDF"], ["/a.txt"]),
        (["/team/docs/"], ["draft*"], ["/Team/Docs/deep/a"], ["/team/a", "/team/docs/Draft 1", "/docs/a"]),
        (["/*/reports/**", "!*.csv"], [], ["/x/reports/deep/a"], ["/x/reports/a.csv", "/x/a"]),
        (["**/[0-9]*/*.txt"], [], ["/x/y/2024/a.txt"], ["/x/y/a.txt"]),
    ],
)
def test_what_patterns_mean(include, exclude, kept, left_out):
    rules = Rules(include, exclude)

    assert [path for path in kept + left_out if admits(rules, path)] == kept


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
    rig.add(folder, exclude=[".snapshot"]).write("/docs/.snapshot/hourly/a.txt", b"copy")
    monkeypatch.setattr(os, "scandir", lambda path: walked.append(str(path)) or scandir(path))

    rig.sync()

    assert any("docs" in path for path in walked)
    assert not any(".snapshot" in path for path in walked)
