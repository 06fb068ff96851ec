"""Team spaces, members' own folders, and namespaces that cannot be listed."""

from types import SimpleNamespace

import pytest

from connectors import FileRefused, Item, SourceError
from tests.support.rig import connect
from tests.support.server import Reply
from tests.support.sources.cloud import OWNER
from tests.support.sources.dropbox_accounts import route_error, union
from tests.support.sources.dropbox_server import PAPER

ANN, BOB, EVERYONE = "ann@example.com", "bob@example.com", "g:everyone"
REFUSALS = [
    Reply(422, {"error": union("no_permission")}),
    route_error("path", "not_found"),
    Reply(403, {"error": union("team_access_denied")}),
    Reply(401, {"error": union("invalid_select_admin")}),
    Reply(400, b"Error in call to API function"),
]


def users(*emails):
    return {f"user:{email}" for email in emails}


@pytest.fixture
def team(rig, dropbox):
    """A root that is open to everyone, with the folders of the admin and of Ann in it."""
    dropbox.team = {ANN: {"groups": [EVERYONE]}, BOB: {"groups": [EVERYONE]}}
    dropbox.share("/", EVERYONE)
    dropbox.root_namespace, dropbox.home = dropbox.root.namespace, "/Admin"
    dropbox.home_namespace = dropbox.mount("/Admin", "team_member_folder", OWNER).namespace
    dropbox.mount("/Ann", "team_member_folder", ANN)
    dropbox.write("/news.txt", b"news")
    return rig.add(dropbox)


def test_the_root_is_listed_as_the_admin_sees_it(rig, team):
    team.mount("/Personnel", "team_folder", BOB).restricted = True
    for path in ("/Ann/private.txt", "/Admin/own.txt", "/Personnel/pay.txt"):
        team.write(path, path.encode())
    rig.sync()
    team.write("/Ann/later.txt", b"later")

    assert rig.sync().kind == "incremental"
    assert rig.texts().keys() == {"/news.txt", "/Admin/own.txt"}
    assert rig.found_by(BOB) == {"/news.txt"}


@pytest.mark.parametrize("token", ["user", "team", "whole team", "whole team, homes not in the root"])
@pytest.mark.parametrize("homes_are_shared_folders", [True, False])
def test_nothing_in_a_members_folder_inherits_from_the_root(rig, team, token, homes_are_shared_folders):
    team.homes_are_shared_folders = homes_are_shared_folders
    for home, owner in {"/Admin": OWNER, "/Ann": ANN}.items():
        team.mount(f"{home}/Project", "shared_folder", owner)
        team.mount(f"{home}/Project/Inner", "shared_folder", owner)
        for folder in (home, f"{home}/Project", f"{home}/Project/Inner"):
            team.write(f"{folder}/a.txt", folder.encode())
            team.create(f"{folder}/a.paper", folder.encode(), **PAPER)
    team.team = None if token == "user" else team.team
    team.admin_sees_homes = "not in the root" not in token
    rig.add(team, whole_team="whole" in token)

    for _ in ("full", "incremental"):
        rig.sync()
        files = [file for path, file in rig.files().items() if path != "/news.txt"]
        assert len(files) == (12 if "whole" in token else 6)
        for file in files:
            assert set(file["_allow_access_control"]) == users(ANN if "/Ann" in file["body"] else OWNER), file["path"]


@pytest.mark.parametrize("homes_are_shared_folders", [True, False])
def test_a_chosen_folder_in_the_admins_own_stays_private(rig, team, homes_are_shared_folders):
    rig.add(team, path="/Admin/Docs").write("/Admin/Docs/a.txt", b"alpha")
    team.homes_are_shared_folders = homes_are_shared_folders

    rig.sync()

    assert rig.readers() == {"/Admin/Docs/a.txt": users(OWNER)}


def test_a_members_folder_that_shows_in_the_root_is_still_theirs_alone(rig, team):
    team.write("/Ann/private.txt", b"private")
    team.closed.clear()

    rig.sync()

    assert rig.readers()["/Ann/private.txt"] == users(ANN)


def test_a_whole_team_has_both_sides_of_a_folder_that_the_admin_only_passes_through(rig, team):
    team.mount("/Legal", "team_folder", BOB).restricted = True
    team.mount("/Legal/Cases/Ours", "shared_folder", OWNER)
    team.write("/Legal/Cases/theirs.txt", b"theirs")
    team.write("/Legal/Cases/Ours/ours.txt", b"ours")
    rig.add(team, whole_team=True)

    rig.sync()

    readers = rig.readers()
    assert readers["/Legal/Cases/theirs.txt"] == users(BOB)
    assert readers["/Legal/Cases/Ours/ours.txt"] == users(BOB, OWNER)


@pytest.mark.parametrize("home", ["/Ann", f"/{ANN}"])
def test_the_members_of_a_file_in_a_members_folder_are_asked_of_that_member(rig, team, home):
    team.admin_sees_homes = home == "/Ann"
    team.write("/Ann/a.txt", b"alpha")
    team.share("/Ann/a.txt", BOB)
    rig.add(team, whole_team=True)
    rig.sync()
    assert rig.readers()[f"{home}/a.txt"] == users(ANN, BOB)

    team.team[ANN]["status"] = union("suspended")
    rig.sync()
    assert rig.readers()[f"{home}/a.txt"] == users(ANN)


def test_another_teams_folder_that_the_admin_has_joined_has_its_members(rig, team):
    team.write("/Admin/Partner/a.txt", b"alpha")
    team.share("/Admin/Partner", BOB)
    team.fail(lambda request: "sharing/" in request and request.headers["Dropbox-API-Select-Admin"], REFUSALS[2])

    rig.sync()

    assert rig.readers()["/Admin/Partner/a.txt"] == users(OWNER, BOB)


@pytest.fixture
def legal(team):
    """A team folder that the admin is not in, with a shared folder in it."""
    team.mount("/Legal", "team_folder", BOB).restricted = True
    team.mount("/Legal/Cases", "shared_folder", BOB).restricted = True
    team.write("/Legal/Cases/suit.txt", b"lawsuit")
    team.write("/Ann/private.txt", b"private")
    return team


@pytest.mark.parametrize("homes_are_shared_folders", [True, False])
@pytest.mark.parametrize(
    ("rules", "paths"),
    [
        ({"exclude": ["/Legal/", "/Ann/"]}, {"/news.txt", "/Admin"}),
        ({"include": ["/Legal/"]}, {"/Legal", "/Legal/Cases", "/Legal/Cases/suit.txt"}),
        ({"include": ["/Ann/"]}, {"/Ann", "/Ann/private.txt", "/Ann/Project", "/Ann/Project/plan.txt"}),
    ],
)
def test_a_whole_team_has_each_folder_once_at_its_place(rig, legal, rules, paths, homes_are_shared_folders):
    legal.homes_are_shared_folders = homes_are_shared_folders
    legal.mount("/Ann/Project", "shared_folder", ANN)
    legal.write("/Ann/Project/plan.txt", b"plan")
    rig.add(legal, whole_team=True, readers="anyone", **rules)
    rig.sync()
    assert rig.documents().keys() == paths

    writes = rig.write_count
    assert rig.sync().kind == "incremental"
    assert rig.write_count == writes


@pytest.mark.parametrize("admin_sees_homes", [True, False])
@pytest.mark.parametrize(
    ("rules", "texts"),
    [
        ({"exclude": [f"/{ANN}/"]}, {"news"}),
        ({"exclude": [f"/{ANN}/Notes/private.txt"]}, {"news", "open"}),
        ({"exclude": ["/*", f"!/{ANN}/"]}, {"open", "private"}),
        ({"include": [f"/{ANN}/Notes/"]}, {"private"}),
        ({"include": ["*.txt", f"!/{ANN}/Notes/*.txt"]}, {"news", "open"}),
    ],
)
def test_rules_know_a_members_folder_by_their_address(rig, team, rules, texts, admin_sees_homes):
    team.admin_sees_homes = admin_sees_homes
    team.write("/Ann/open.txt", b"open")
    team.write("/Ann/Notes/private.txt", b"old")
    rig.add(team, whole_team=True, **rules)
    rig.sync()
    team.write("/Ann/Notes/private.txt", b"private")

    assert rig.sync().kind == "incremental"
    assert set(rig.texts().values()) == texts


def test_a_member_is_excluded_by_address_while_dropbox_is_down(rig, team):
    rig.add(team, whole_team=True).write("/Ann/Notes/private.txt", b"private")
    rig.sync()
    rig.add(team, whole_team=True, exclude=[f"/{ANN}/"]).fail(lambda _: True, REFUSALS[2])

    assert not rig.try_sync(allow_deletes=True).completed
    assert rig.texts().keys() == {"/news.txt"}


def test_a_members_folder_that_the_root_shows_shut_is_listed_on_its_own(rig, team):
    home = team.add_namespace(BOB, "team_member_folder")
    team.write(f"/{BOB}/a.txt", b"alpha")
    team.create("/Bob", None, sharing_info={"read_only": True, "no_access": True, "shared_folder_id": home.namespace})
    rig.add(team, whole_team=True)

    rig.sync()

    assert rig.readers()[f"/{BOB}/a.txt"] == users(BOB)


def test_a_members_folder_in_the_root_follows_their_address_and_removal(rig, legal):
    rig.add(legal, whole_team=True)
    rig.sync()
    legal.team["new@example.com"] = legal.team.pop(ANN) | {"team_member_id": f"dbmid:{ANN}"}
    report = rig.sync()
    assert (report.kind, report.downloaded) == ("incremental", 0)
    assert rig.readers()["/Ann/private.txt"] == users("new@example.com")

    legal.team["new@example.com"]["status"] = union("removed") | {"is_recoverable": True, "is_disconnected": False}
    rig.sync()
    assert rig.readers()["/Ann/private.txt"] == {"nobody"}


def test_a_private_folder_whose_owner_is_unknown_is_reported_and_found_by_nobody(rig, legal):
    legal.homes_are_shared_folders = False
    rig.add(legal, whole_team=True, readers="anyone")
    rig.sync()
    legal.team[ANN]["status"] = union("suspended")
    legal.write("/Ann/later.txt", b"later")

    for full in (False, True):
        (warning,) = rig.sync(full=full).warnings
        assert "who owns /Ann" in warning
        assert rig.found_by(BOB) == {"/news.txt", "/Legal/Cases/suit.txt"}

    del legal.team[ANN]["status"]
    assert rig.sync().warnings == []
    assert rig.found_by(BOB) >= {"/Ann/private.txt", "/Ann/later.txt"}


def test_a_member_who_joins_during_a_job_inherits_nothing_from_the_root(rig, team):
    def join(request):
        if request.path == "/2/files/list_folder" and '"recursive": true' in request and not team.find("/Cy"):
            team.team["cy@example.com"] = {}
            team.mount("/Cy", "team_member_folder", "cy@example.com")
            team.write("/Cy/a.txt", b"alpha")

    rig.add(team, whole_team=True).fail(join, REFUSALS[0])
    rig.sync()
    assert rig.found_by(BOB) == {"/news.txt"}

    assert rig.sync().kind == "incremental"
    assert rig.readers()["/Cy/a.txt"] == users("cy@example.com")


@pytest.mark.parametrize("path", ["/Legal", "/legal/cases"])
def test_a_chosen_team_folder_is_read_though_the_admin_is_not_in_it(rig, legal, path):
    legal.share("/Legal/Cases/suit.txt", ANN)
    rig.add(legal, path=path)
    rig.sync()
    legal.write("/Legal/Cases/later.txt", b"later")

    assert rig.sync().kind == "incremental"
    assert rig.readers() == {"/Legal/Cases/suit.txt": users(ANN, BOB), "/Legal/Cases/later.txt": users(BOB)}
    assert rig.texts()["/Legal/Cases/suit.txt"] == "lawsuit"


@pytest.mark.parametrize("homes_are_shared_folders", [True, False])
@pytest.mark.parametrize("path", ["/Ann", "/ann/Docs"])
def test_a_chosen_folder_of_another_member_needs_whole_team(rig, team, path, homes_are_shared_folders):
    team.homes_are_shared_folders = homes_are_shared_folders
    rig.add(team, path=path, readers="anyone").write("/Ann/Docs/private.txt", b"private")
    remedy = "Replace `path` with `whole_team: true`"

    assert remedy in rig.try_sync().model_dump_json()
    assert rig.hits() == []
    with pytest.raises(SourceError, match=remedy):
        list(rig.source().connector.check())


def refuse(team, folder, reply):
    team.fail(lambda request: f'"{folder.namespace}"' in (request.headers["Dropbox-API-Path-Root"] or ""), reply)


@pytest.fixture
def old(rig, team):
    folder = team.add_namespace("Old", "team_folder")
    team.share("/Old", BOB)
    team.write("/Old/Deep/a.txt", b"alpha")
    team.share("/Old/Deep/a.txt", ANN)
    rig.add(team, whole_team=True)
    return folder


@pytest.mark.parametrize("reply", REFUSALS, ids=lambda reply: reply.status)
def test_a_namespace_that_cannot_be_listed_is_reported_and_found_by_nobody(rig, team, old, reply):
    rig.sync()
    refuse(team, old, reply)

    for number, kind in enumerate(("incremental", "incremental", "full")):
        team.write(f"/Ann/{number}.txt", b"new")
        report = rig.sync(full=kind == "full")
        assert (report.kind, len(report.warnings)) == (kind, 1)
        assert "will not list /Old" in report.warnings[0]
        assert rig.readers()["/Old/Deep/a.txt"] == {"nobody"}
        assert rig.texts()[f"/Ann/{number}.txt"] == "new"

    team.heal()
    report = rig.sync()
    assert (report.warnings, report.downloaded, rig.readers()["/Old/Deep/a.txt"]) == ([], 0, users(ANN, BOB))


def test_a_refused_namespace_takes_its_files_with_it_when_it_is_deleted(rig, team, old):
    rig.sync()
    refuse(team, old, REFUSALS[0])
    rig.sync()
    del team.nodes[old.id]

    assert (rig.sync().warnings, rig.texts()) == ([], {"/news.txt": "news"})


def test_a_refused_namespace_that_is_excluded_is_not_reported(rig, team, old):
    rig.add(team, whole_team=True, exclude=["/Old/"])
    refuse(team, old, REFUSALS[0])

    assert rig.sync().warnings == []


def test_a_namespace_that_is_refused_only_once_its_scan_begins_stops_nothing(rig, team, old):
    rig.sync()
    team.cursors = {cursor: position for cursor, position in team.cursors.items() if position.top is not old}
    team.fail(lambda request: request.path == "/2/files/list_folder" and '"recursive": true' in request, REFUSALS[0])

    assert (rig.sync().kind, rig.readers()["/Old/Deep/a.txt"]) == ("incremental", {"nobody"})

    team.heal()
    rig.sync()
    assert rig.readers()["/Old/Deep/a.txt"] == users(ANN, BOB)


def test_a_file_that_waits_in_a_refused_namespace_stops_no_fill(team, old):
    connector = connect(SimpleNamespace(settings=lambda: team.settings() | {"whole_team": True}))
    file = next(event for event in connector.scan() if isinstance(event, Item) and event.name == "a.txt")
    refuse(team, old, REFUSALS[0])

    with pytest.raises(FileRefused, match="no_permission"):
        list(connector.read(file.locator))
