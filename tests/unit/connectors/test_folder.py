"""What the folder connector lists and reads, and what it refuses to."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from connectors import FileRefused, SourceError
from connectors.contract import by_path, read
from tests.support.acl import needs_acls
from tests.support.rig import connect
from tests.support.sources.local_folder import LocalFolder


@contextmanager
def as_an_ordinary_user():
    """Root is denied nothing."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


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


def test_a_lookup_sees_no_more_than_a_scan(folder, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    folder.find("/link").symlink_to(tmp_path)
    folder.write("/deep/a.txt", b"alpha")
    connector = connect(folder)

    assert connector.lookup("deep/a.txt") == by_path(connector.scan())["/deep/a.txt"]
    assert [connector.lookup(ref) for ref in ("link", "link/outside.txt", "deep/a.txt/below", "none")] == [None] * 4


@needs_acls
def test_a_file_that_is_closed_and_edited_in_mid_scan_is_listed_as_closed(folder):
    folder.write("/deep/er/a.txt", b"alpha")
    for path in folder.root.glob("**"):
        path.chmod(0o755)
    folder.write("/deep/first.txt", b"words")
    scan = connect(folder).scan()
    assert next(scan).name == "first.txt"
    folder.find("/deep").chmod(0o700)
    folder.write("/deep/er/a.txt", b"secret")

    assert by_path(scan)["/deep/er/a.txt"].access.grants == {f"uid:{os.geteuid()}"}
