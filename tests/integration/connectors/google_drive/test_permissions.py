"""Who finds Drive's files, by their permissions and by the directory."""

from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from sync.model.placement import Placer
from tests.support.sources.cloud import OWNER
from tests.support.sources.google_accounts import ADMIN, CUSTOMER, drive_error

ANN, BOB, OUTSIDER = "ann@example.com", "bob@example.com", "someone@example.org"


@pytest.fixture(params=["", "/Sales"], ids=["My Drive", "shared drive"])
def top(request, rig, drive):
    rig.add(drive).join("Sales")
    return request.param


def test_a_revocation_on_a_grandparent_arrives_with_no_download(rig, drive, top):
    drive.write(f"{top}/Top/Middle/a.txt", b"alpha")
    drive.write(f"{top}/Top/Middle/b.txt", b"beta")
    drive.share(f"{top}/Top", "Ann@Example.com")
    drive.share(f"{top}/Top/Middle/b.txt", BOB)
    rig.sync()
    assert len(rig.found_by("ANN@example.com")) == 2
    drive.unshare(f"{top}/Top", "Ann@Example.com")

    report = rig.sync()

    assert (report.kind, report.downloaded, rig.found_by(ANN)) == ("incremental", 0, set())
    assert rig.found_by(BOB) == {f"{top}/Top/Middle/b.txt"}
    before = rig.write_count
    rig.sync(full=True)
    assert rig.write_count == before


def test_a_move_changes_what_is_inherited(rig, drive, top):
    drive.write(f"{top}/Open/Moving/a.txt", b"alpha")
    drive.share(f"{top}/Open/Moving/a.txt", BOB)
    drive.share(f"{top}/Open", ANN)
    rig.sync()
    drive.move(f"{top}/Open/Moving", f"{top}/Closed/Moving")

    assert rig.sync().downloaded == 0
    assert rig.found_by(ANN) == set()


def test_a_limited_access_folder_hides_its_contents(rig, drive, top):
    drive.write(f"{top}/Top/Limited/a.txt", b"alpha")
    drive.share(f"{top}/Top", ANN)
    drive.share(f"{top}/Top/Limited", BOB)
    rig.sync()
    drive.limit(f"{top}/Top/Limited")

    rig.sync()

    assert (rig.found_by(ANN), len(rig.found_by(BOB))) == (set(), 1)


def test_an_expired_grant_goes_with_no_word_from_drive(rig, drive, top, monkeypatch):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    drive.write(f"{top}/Top/a.txt", b"alpha")
    drive.share(f"{top}/Top", ANN, expirationTime=tomorrow.isoformat())
    rig.sync()
    assert len(rig.found_by(ANN)) == 1
    monkeypatch.setattr("sync.reconcile.run.Placer", partial(Placer, now=tomorrow + timedelta(seconds=1)))

    report = rig.sync()

    assert (report.kind, report.downloaded, rig.found_by(ANN)) == ("incremental", 0, set())
    assert len(rig.found_by(OWNER)) == 1


def test_a_drives_members_reach_its_files_and_only_managers_its_limited_folders(rig, drive):
    rig.add(drive).join("Sales")
    drive.join("Sales", ANN)
    drive.write("/Sales/a.txt", b"alpha")
    drive.write("/Sales/Limited/b.txt", b"beta")
    drive.limit("/Sales/Limited")
    rig.sync()
    assert len(rig.found_by(ANN)) == 2

    drive.join("Sales", ANN, "reader")
    rig.sync()
    assert rig.found_by(ANN) == {"/Sales/a.txt"}

    drive.leave("Sales", ANN)
    rig.sync()
    assert rig.found_by(ANN) == set()


def test_a_drive_that_is_closed_to_non_members_voids_their_grants(rig, drive):
    rig.add(drive).join("Sales")
    drive.write("/Sales/a.txt", b"alpha")
    drive.write("/Sales/Limited/b.txt", b"beta")
    drive.limit("/Sales/Limited")
    drive.share("/Sales/a.txt", BOB)
    drive.share("/Sales/Limited", BOB)
    rig.sync()
    assert len(rig.found_by(BOB)) == 2
    drive.find("/Sales").extra["restrictions"] = {"driveMembersOnly": True}

    assert rig.sync().downloaded == 0
    assert (rig.found_by(BOB), len(rig.found_by(OWNER))) == (set(), 2)


def test_a_link_alone_makes_a_file_searchable_to_nobody_new(rig, drive):
    grants = {
        "/domain.txt": ("example.com", {"type": "domain", "allowFileDiscovery": True}),
        "/domain link.txt": ("example.com", {"type": "domain", "allowFileDiscovery": False}),
        "/public.txt": ("anyone", {"type": "anyone", "allowFileDiscovery": True}),
        "/link.txt": ("anyone", {"type": "anyone"}),
        "/published.txt": ("anyone", {"type": "anyone", "allowFileDiscovery": True, "view": "published"}),
        "/deleted account.txt": (ANN, {"deleted": True}),
    }
    for path, (whom, details) in grants.items():
        drive.write(path, path.encode())
        drive.share(path, whom, **details)
    rig.add(drive)

    rig.sync()

    assert (rig.found_by(ANN), rig.found_by(OUTSIDER)) == ({"/domain.txt", "/public.txt"}, {"/public.txt"})


def test_readers_that_the_account_may_not_see_are_nobody(rig, drive):
    drive.add_user(ANN)
    for name, role in (("viewed", "reader"), ("edited", "writer")):
        drive.write(f"/{ANN}/{name}.txt", name.encode())
        drive.share(f"/{ANN}/{name}.txt", OWNER, role)
    rig.add(drive)

    rig.sync()

    assert rig.readers() == {"/viewed.txt": {"nobody"}, "/edited.txt": {f"user:{ANN}", f"user:{OWNER}"}}


def test_a_rate_limit_on_a_permissions_request_hides_nothing(rig, drive):
    rig.add(drive).join("Sales")
    drive.write("/Sales/a.txt", b"alpha")
    rig.sync()
    drive.fail("/permissions", drive_error(403, "rateLimitExceeded"))

    assert "limiting" in rig.try_sync().error
    assert rig.found_by(OWNER) == {"/Sales/a.txt"}


@pytest.fixture
def directory(rig, drive):
    drive.users[ANN] = {"aliases": ["ann.lee@example.com"]}
    drive.groups = {"team@example.com": [ANN, "all@example.com"], "all@example.com": ["team@example.com"]}
    for path, whom, kind in [
        ("/nested.txt", "all@example.com", "group"),
        ("/alias.txt", "ann.lee@example.com", "user"),
    ]:
        drive.write(path, path.encode())
        drive.share(path, whom, type=kind)
    rig.add(drive, admin=ADMIN)
    rig.sync()
    return drive


def test_the_directory_tells_nested_groups_aliases_and_suspensions(rig, directory):
    assert rig.found_by(ANN) == rig.found_by("ann.lee@example.com") == {"/nested.txt", "/alias.txt"}
    assert rig.found_by(BOB) == rig.found_by(OUTSIDER) == set()

    directory.groups["team@example.com"].remove(ANN)
    assert rig.found_by(ANN) == {"/alias.txt"}
    directory.users[ANN]["suspended"] = True
    assert rig.found_by(ANN) == set()


def test_a_directory_that_refuses_us_is_an_error_and_not_an_empty_answer(rig, directory):
    rig.add(directory, admin=ANN)

    assert rig.found_by(ANN) == set()
    assert "Set `admin` to a user whose role" in rig.run("role", ANN).stderr


@pytest.mark.parametrize("email", [ANN, OUTSIDER])
def test_an_outside_group_that_google_will_not_discuss_costs_no_other_group(rig, directory, email):
    directory.groups["forum@example.net"] = [email]
    directory.groups["team@example.com"].append(OUTSIDER)

    assert "/nested.txt" in rig.found_by(email)


def test_a_group_of_all_users_has_every_user_but_no_guest_or_outsider(rig, directory):
    directory.users |= {BOB: {}, "guest@guests.example.com": {"isGuestUser": True}}
    directory.groups["staff@example.com"] = [CUSTOMER]
    directory.groups["all@example.com"].append("staff@example.com")

    assert rig.found_by(BOB) == {"/nested.txt"}
    assert rig.found_by(OUTSIDER) == rig.found_by("guest@guests.example.com") == set()


def test_a_target_audience_is_reported_by_every_job_until_identities_has_it(rig, directory):
    audience = "01abc.audience.googledomains.com"
    directory.write("/sales.txt", b"sales")
    directory.share("/sales.txt", audience, type="domain", allowFileDiscovery=True, displayName="Sales")

    for _ in range(2):
        (warning,) = rig.sync().warnings
        assert f"Sales (domain:{audience})" in warning

    rig.config["identities"] = {"group:team@example.com": [f"domain:{audience}"]}
    assert rig.sync().warnings == []
    assert "/sales.txt" in rig.found_by(ANN) - rig.found_by(BOB)


def test_an_outsider_has_groups_and_a_deleted_user_no_domain(rig, directory):
    directory.groups["team@example.com"].append(OUTSIDER)
    directory.write("/staff.txt", b"staff")
    directory.share("/staff.txt", "example.com", type="domain", allowFileDiscovery=True)
    rig.sync()

    assert rig.found_by(OUTSIDER) == {"/nested.txt"}
    assert "/staff.txt" in rig.found_by(ANN)
    assert rig.found_by("deleted@example.com") == set()


def test_files_that_go_out_of_our_sight_do_not_keep_their_readers(rig, drive):
    rig.add(drive).join("Sales", OWNER, "writer")
    drive.join("Sales", BOB, "reader")
    drive.write("/Sales/HR/pay.txt", b"pay")
    drive.share("/Sales/HR/pay.txt", ANN)
    rig.sync()
    drive.limit("/Sales/HR")

    rig.sync()

    assert rig.files() == {}


def test_a_member_leaves_a_drive_whose_members_we_may_not_list(rig, drive):
    rig.add(drive).join("Sales", OWNER, "reader")
    drive.join("Sales", BOB, "reader")
    drive.write("/Sales/deal.txt", b"deal")
    drive.share("/Sales/deal.txt", OWNER, "writer")
    rig.sync()
    assert rig.found_by(BOB)
    drive.leave("Sales", BOB)

    assert rig.sync().downloaded == 0
    assert not rig.found_by(BOB)
