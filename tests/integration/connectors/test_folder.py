import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from connectors import FileRefused, SourceError
from connectors.contract import by_path, read
from tests.support.local_folder import LocalFolder
from tests.support.rig import connect

IN_2015 = (1_420_070_400, 1_420_070_400)


@contextmanager
def as_an_ordinary_user():
    """Root is denied nothing."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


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


def test_a_root_that_is_swapped_in_mid_scan_gives_no_checkpoint(folder, tmp_path):
    folder.write("/a.txt", b"alpha")
    folder.write("/deep/b.txt", b"beta")
    scan = connect(folder).scan()
    next(scan)
    folder.root.rename(tmp_path / "away")
    folder.root.mkdir()

    with pytest.raises(SourceError, match="unmounted"):
        list(scan)


def test_links_and_pipes_are_not_listed(folder, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    folder.find("/file link").symlink_to(tmp_path / "outside.txt")
    folder.find("/folder link").symlink_to(tmp_path)
    os.mkfifo(folder.find("/pipe"))

    assert by_path(connect(folder).scan()) == {}


def test_a_link_put_in_after_the_scan_is_not_followed(folder, tmp_path):
    folder.write("/deep/a.txt", b"inside")
    (tmp_path / "a.txt").write_text("outside")
    connector = connect(folder)
    item = by_path(connector.scan())["/deep/a.txt"]
    folder.delete("/deep")
    folder.find("/deep").symlink_to(tmp_path)

    with pytest.raises(FileRefused):
        read(connector, item)


def test_what_we_may_not_read_is_listed_as_restricted():
    with tempfile.TemporaryDirectory() as reachable:
        os.chmod(reachable, 0o755)
        folder = LocalFolder(Path(reachable, "share"))
        for path in ("/open.txt", "/closed.txt", "/closed/a.txt", "/names only/b.txt"):
            folder.write(path, b"text")
        for path, mode in {"/closed.txt": 0, "/closed": 0, "/names only": 0o444}.items():
            folder.find(path).chmod(mode)
        connector = connect(folder)
        with as_an_ordinary_user():
            found = by_path(connector.scan())

    assert {path: item.barrier and item.barrier.status for path, item in found.items()} == {
        "/open.txt": None,
        "/closed.txt": "restricted",
        "/closed": "restricted",
        "/names only": "restricted",
    }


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


def test_a_lookup_sees_no_more_than_a_scan(folder, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    folder.find("/link").symlink_to(tmp_path)
    folder.write("/deep/a.txt", b"alpha")
    connector = connect(folder)

    assert connector.lookup("deep/a.txt") == by_path(connector.scan())["/deep/a.txt"]
    assert [connector.lookup(ref) for ref in ("link", "link/outside.txt", "deep/a.txt/below", "none")] == [None] * 4
