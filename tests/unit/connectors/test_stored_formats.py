"""Pins the locators, cursors and scopes that users' indexes hold. If one changes, an upgrade repeats work."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from connectors import Checkpoint, Gone, Item
from connectors.contract import by_path
from tests.support.acl import needs_acls
from tests.support.rig import connect
from tests.support.sources.cloud import OWNER
from tests.support.sources.dropbox_server import PAPER
from tests.support.sources.google_accounts import ADMIN

ANN, BOB = "ann@example.com", "bob@example.com"
STORED = json.loads(Path(__file__).with_name("stored_formats.json").read_text())
"""What commit 763e9d0 stored for the sources below. Never write it again from newer code."""


@pytest.fixture
def dropbox_team(dropbox):
    dropbox.team = {ANN: {}, BOB: {}}
    dropbox.share("/", "g:everyone")
    dropbox.root_namespace, dropbox.home = dropbox.root.namespace, "/Admin"
    dropbox.home_namespace = dropbox.mount("/Admin", "team_member_folder", OWNER).namespace
    dropbox.mount("/Ann", "team_member_folder", ANN)
    dropbox.mount("/Admin/Project", "shared_folder", OWNER)
    dropbox.add_namespace("Old", "team_folder")
    for path in ("/news.txt", "/Ann/own.txt", "/Old/old.txt"):
        dropbox.write(path, b"text")
    dropbox.share("/Ann/own.txt", BOB)
    dropbox.share("/Admin/Project", BOB)
    dropbox.create("/Admin/Project/Notes.paper", b"notes", **PAPER | {"export_info": {"export_options": ["html"]}})
    return dropbox, {"whole_team": True}


@pytest.fixture
def drive_account(drive):
    drive.write("/Folder/a.txt", b"text")
    drive.create_native("/Folder/Doc", "document", {}).extra["resourceKey"] = "0-key"
    drive.add_top(BOB)
    drive.write(f"/{BOB}/shared.txt", b"text")
    drive.share(f"/{BOB}/shared.txt", OWNER, "writer")
    return drive, {"folders": drive.find("/Folder").id, "personal_drives": True}


@pytest.fixture
def drive_workspace(drive):
    drive.add_user(ANN)
    drive.write(f"/{ANN}/own.txt", b"text")
    drive.join("Sales", ANN)
    drive.create_native("/Sales/Sheet", "spreadsheet", {})
    drive.share("/Sales", "guest@example.org")
    drive.share("/Sales", "01abc.audience.googledomains.com", type="domain", allowFileDiscovery=True)
    drive.restrict("Sales", domainUsersOnly=True)
    return drive, {"admin": ADMIN, "users": ANN, "personal_drives": True}


@pytest.mark.parametrize("name", ["dropbox_team", "drive_account", "drive_workspace"])
def test_a_cloud_source_stores_what_it_always_has_and_goes_on_from_it(request, name):
    server, settings = request.getfixturevalue(name)
    connector = connect(SimpleNamespace(settings=lambda: server.settings() | settings))

    *events, checkpoint = connector.scan()

    stored = {
        "scope": connector.scope.replace(server.url, "URL"),
        "cursor": checkpoint.cursor,
        "locators": {path: item.locator for path, item in sorted(by_path(events).items())},
    }
    assert stored == STORED[name]
    *changes, last = connector.changes(STORED[name]["cursor"])
    assert isinstance(last, Checkpoint)
    assert [one for one in changes if isinstance(one, Gone) or (isinstance(one, Item) and one not in events)] == []


@needs_acls
def test_a_folder_source_stores_what_it_always_has(folder):
    folder.write("/a b/c?.txt", b"text")
    for path in (folder.root, *folder.root.rglob("*")):
        path.chmod(0o755)
    info, connector = folder.find("/a b/c?.txt").stat(), connect(folder)

    assert connector.scope == f"file://{folder.root}"
    assert {path: item.locator for path, item in by_path(connector.scan()).items()} == {
        "/a b": "a%20b",
        "/a b/c?.txt": f"a%20b/c%3F.txt?{info.st_ino}:{info.st_ctime_ns}?835a4baf99c977d7",
    }
