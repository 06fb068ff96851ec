import os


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
