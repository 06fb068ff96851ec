"""Jobs on a local folder."""

import os
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from tests.support.rig import connect

IN_2015 = (1_420_070_400, 1_420_070_400)


def test_an_edit_that_keeps_the_size_and_the_date_is_noticed(rig, folder):
    rig.add(folder).write("/a.txt", b"first")
    os.utime(folder.find("/a.txt"), IN_2015)
    rig.sync()
    folder.write("/a.txt", b"later")
    os.utime(folder.find("/a.txt"), IN_2015)

    rig.sync()

    assert rig.texts() == {"/a.txt": "later"}


def test_a_new_file_with_an_old_ones_inode_size_and_date_is_not_taken_for_it(rig, folder):
    rig.add(folder).write("/a.txt", b"first")
    os.utime(folder.find("/a.txt"), IN_2015)
    rig.sync()
    folder.move("/a.txt", "/b.txt")
    folder.write("/b.txt", b"other")
    os.utime(folder.find("/b.txt"), IN_2015)

    rig.sync()

    assert rig.texts() == {"/b.txt": "other"}


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 names")
def test_names_that_are_not_utf8_are_printable_and_kept_apart(rig, folder):
    first, second = (os.fsdecode(b"/caf" + byte + b".txt") for byte in (b"\xe9", b"\xe8"))
    rig.add(folder).write(first, b"one")
    folder.write(second, b"two")
    rig.sync()
    assert rig.texts() == {"/caf\\xe9.txt": "one", "/caf\\xe8.txt": "two"}

    folder.delete(first)
    folder.write(second, b"three")
    rig.sync()
    assert rig.texts() == {"/caf\\xe8.txt": "three"}


def test_a_missing_root_is_an_error_and_not_a_deletion(rig, folder, tmp_path):
    rig.add(folder).write("/a.txt", b"alpha")
    rig.sync()
    folder.root.rename(tmp_path / "away")

    assert str(folder.root) in rig.try_sync().error
    assert rig.texts() == {"/a.txt": "alpha"}


def test_our_own_secrets_are_not_indexed(rig, drive, dropbox, tmp_path):
    (tmp_path / "token.txt").write_text("a secret")
    copies = ["/config.yml~", "/.config.yml.swp", "/drive.json.bak"]
    for copy in copies:
        (tmp_path / copy[1:]).write_text("a secret")
    (tmp_path / "notes.txt").write_text("notes")
    rig.config["sources"]["files"] = {"type": "folder", "path": "."}
    rig.add(drive, "drive")
    rig.add(dropbox, "box", refresh_token="${file:token.txt}")

    rig.sync()

    assert rig.texts() == {
        "/notes.txt": "notes",
        "/config.yml": None,
        "/drive.json": None,
        "/token.txt": None,
    } | dict.fromkeys(copies)


def test_a_watch_does_not_report_our_own_log(folder):
    folder.write("/own.log", b"")
    with closing(connect(folder).watch(threading.Event())) as watch, ExitStack() as restore:
        assert next(watch) is None
        restore.callback(os.close, usual := os.dup(2))
        restore.callback(os.dup2, usual, 2)
        with folder.find("/own.log").open("a") as log:
            os.dup2(log.fileno(), 2)

        os.write(2, b"A job completed\n")
        folder.write("/after.txt", b"after")

        assert next(watch) == {"after.txt"}
