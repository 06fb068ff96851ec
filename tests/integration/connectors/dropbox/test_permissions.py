"""Who finds Dropbox's files, by the members of folders and files."""

import pytest

from tests.support.sources.cloud import OWNER
from tests.support.sources.dropbox_accounts import route_error, union

ANN, BOB = "ann@example.com", "bob@example.com"


def users(*emails):
    return {f"user:{email}" for email in emails}


def test_only_reading_members_are_readers(rig, dropbox):
    rig.add(dropbox).write("/own.txt", b"own")
    dropbox.write("/Shared/deep/a.txt", b"alpha")
    for level in ("editor", "viewer", "viewer_no_comment", "traverse", "no_access", "invited", "level_of_the_future"):
        dropbox.share("/Shared", f"{level.upper()}@example.com", level)
    dropbox.share("/Shared", "g:ABC")
    dropbox.share("/Shared/deep/a.txt", ANN)

    rig.sync()

    members = users(OWNER, "editor@example.com", "viewer@example.com", "viewer_no_comment@example.com")
    assert rig.readers() == {"/own.txt": users(OWNER), "/Shared/deep/a.txt": members | users(ANN) | {"group:g:abc"}}


def test_revocations_arrive_though_the_feed_is_silent(rig, dropbox):
    rig.add(dropbox).write("/Shared/deep/a.txt", b"alpha")
    dropbox.write("/b.txt", b"beta")
    dropbox.share("/Shared", ANN)
    dropbox.share("/b.txt", ANN)
    rig.sync()
    assert len(rig.found_by(ANN)) == 2
    dropbox.unshare("/Shared", ANN)
    dropbox.unshare("/b.txt", ANN)

    report = rig.sync()

    assert (report.kind, report.downloaded, rig.found_by(ANN)) == ("incremental", 0, set())


def test_a_files_first_member_arrives_with_the_full_job(rig, dropbox):
    rig.add(dropbox).write("/a.txt", b"alpha")
    rig.sync()
    dropbox.share("/a.txt", ANN)

    assert rig.sync(full=True).downloaded == 0
    assert rig.found_by(ANN) == {"/a.txt"}


def test_a_nested_folder_inherits_until_it_is_restricted(rig, dropbox):
    rig.add(dropbox).write("/Team/Secret/a.txt", b"alpha")
    dropbox.share("/Team", ANN)
    dropbox.share("/Team/Secret", BOB)
    rig.sync()
    assert rig.readers() == {"/Team/Secret/a.txt": users(OWNER, ANN, BOB)}

    dropbox.find("/Team/Secret").restricted = True
    rig.sync()
    assert rig.readers() == {"/Team/Secret/a.txt": users(OWNER, BOB)}


def test_a_chosen_folder_gets_the_members_of_the_shared_folder_above_it(rig, dropbox):
    rig.add(dropbox, path="/Team/Docs").write("/Team/Docs/a.txt", b"alpha")
    dropbox.write("/Team/out.txt", b"out of scope")
    dropbox.share("/Team", ANN)
    rig.sync()
    assert rig.found_by(ANN) == {"/Team/Docs/a.txt"}

    dropbox.unshare("/Team", ANN)
    rig.sync()
    assert rig.readers() == {"/Team/Docs/a.txt": users(OWNER)}


def test_a_team_space_has_members_of_its_own_and_a_members_folder_in_it_does_not(rig, dropbox):
    dropbox.share("/", ANN)
    dropbox.root_namespace, dropbox.home = dropbox.root.namespace, "/Member"
    home = dropbox.mkdir("/Member")
    home.namespace, home.kind = dropbox.home_namespace, "shared_folder"
    for path in ("/top.txt", "/Everyone/a.txt", "/Member/private.txt"):
        dropbox.write(path, path.encode())
    rig.add(dropbox)

    rig.sync()
    assert rig.found_by(ANN) == {"/top.txt", "/Everyone/a.txt"}
    assert len(rig.found_by(OWNER)) == 3

    dropbox.unshare("/", ANN)
    rig.sync()
    assert rig.found_by(ANN) == set()


def test_a_user_finds_what_is_shared_with_their_groups(rig, dropbox):
    for name, level in {"In": "viewer", "Out": "viewer", "Passing": "traverse"}.items():
        rig.add(dropbox).write(f"/{name}/a.txt", b"alpha")
        dropbox.share(f"/{name}", f"g:{name}", level)
        dropbox.unshare(f"/{name}", OWNER)
    dropbox.groups = {"g:In", "g:Passing"}
    rig.sync()
    assert rig.found_by(OWNER) == {"/In/a.txt"}

    dropbox.groups = set()
    rig.sync()
    assert rig.found_by(OWNER) == set()


def test_members_that_cannot_be_listed_are_nobody(rig, dropbox):
    rig.add(dropbox).write("/Shared/a.txt", b"alpha")
    dropbox.share("/Shared", ANN)
    rig.sync()
    dropbox.fail("list_folder_members", route_error("not_a_member"))

    rig.sync()

    assert rig.readers() == {"/Shared/a.txt": {"nobody"}}


def test_fixed_readers_need_no_sharing_scope(rig, dropbox):
    rig.add(dropbox, readers="domain:example.com").write("/Shared/a.txt", b"alpha")
    dropbox.share("/Shared", ANN)
    dropbox.missing_scope = "sharing.read"

    rig.sync()

    assert (rig.found_by(BOB), rig.found_by("bob@example.org")) == ({"/Shared/a.txt"}, set())


@pytest.fixture
def team(rig, dropbox):
    verified = [{"email": "ann.lee@example.com", "is_verified": True}, {"email": BOB, "is_verified": False}]
    dropbox.team = {ANN: {"groups": ["g:Finance"], "secondary_emails": verified}, BOB: {}}
    dropbox.write("/Finance/budget.txt", b"budget")
    dropbox.share("/Finance", "g:Finance")
    return rig.add(dropbox)


def test_a_teams_token_tells_groups_aliases_and_suspensions(rig, team):
    team.write("/alias.txt", b"alias")
    team.share("/alias.txt", "ann.lee@example.com")
    team.write("/bob.txt", b"bob")
    team.share("/bob.txt", BOB)
    rig.sync()

    assert rig.found_by(ANN) == {"/Finance/budget.txt", "/alias.txt"}
    assert rig.found_by("outsider@example.org") == set()
    team.team[ANN]["status"] = union("suspended")
    assert rig.found_by(ANN) == set()


def test_a_whole_team_is_opt_in_and_has_each_file_once(rig, team):
    team.add_namespace(ANN, "team_member_folder")
    team.write(f"/{ANN}/Notes/private.txt", b"private")
    team.add_namespace("Project", "shared_folder")
    team.share("/Project", BOB)
    team.write("/Project/plan.txt", b"plan")
    rig.sync()
    assert rig.texts().keys() == {"/Finance/budget.txt"}

    rig.add(team, whole_team=True)
    rig.sync()
    assert rig.readers() == {
        "/Finance/budget.txt": users(OWNER) | {"group:g:finance"},
        f"/{ANN}/Notes/private.txt": users(ANN),
        "/Project/plan.txt": users(BOB),
    }

    team.add_namespace(BOB, "team_member_folder")
    team.write(f"/{BOB}/new.txt", b"new")
    team.unshare("/Project", BOB)
    team.write(f"/{ANN}/passing.txt", b"passing")
    team.move(f"/{ANN}/passing.txt", "/Finance/passing.txt")
    del team.team[ANN]
    assert rig.sync().kind == "incremental"
    assert rig.texts().keys() == {"/Finance/budget.txt", "/Finance/passing.txt", f"/{BOB}/new.txt", "/Project/plan.txt"}
    assert rig.found_by(BOB) == {f"/{BOB}/new.txt"}


def test_a_file_that_passes_through_a_members_folder_between_two_jobs_is_kept(rig, team):
    team.add_namespace(ANN, "team_member_folder")
    rig.add(team, whole_team=True)
    rig.sync()
    team.write(f"/{ANN}/passing.txt", b"passing")
    team.move(f"/{ANN}/passing.txt", "/Finance/passing.txt")

    rig.sync()

    assert rig.texts().keys() == {"/Finance/budget.txt", "/Finance/passing.txt"}


def test_a_folder_above_the_chosen_one_becomes_restricted(rig, dropbox):
    rig.add(dropbox, path="/Team/Dept/Project").write("/Team/Dept/Project/a.txt", b"alpha")
    dropbox.share("/Team", ANN)
    rig.sync()
    dropbox.share("/Team/Dept", BOB)
    dropbox.find("/Team/Dept").restricted = True

    assert rig.sync().downloaded == 0
    assert rig.readers() == {"/Team/Dept/Project/a.txt": users(OWNER, BOB)}


def test_a_members_files_follow_a_new_address(rig, team):
    team.add_namespace(ANN, "team_member_folder")
    team.write(f"/{ANN}/private.txt", b"private")
    rig.add(team, whole_team=True)
    rig.sync()
    team.team = {"new@example.com": {"team_member_id": f"dbmid:{ANN}"}}

    assert rig.sync().downloaded == 0
    assert rig.readers()["/new@example.com/private.txt"] == users("new@example.com")


def test_a_folder_that_the_admin_cannot_enter_is_listed_on_its_own(rig, team):
    closed = team.add_namespace("Personnel", "team_folder")
    team.write("/Personnel/pay.txt", b"pay")
    team.create("/HR", None, sharing_info={"read_only": True, "no_access": True, "shared_folder_id": closed.namespace})
    rig.add(team, whole_team=True)

    rig.sync()

    assert rig.texts()["/Personnel/pay.txt"] == "pay"
