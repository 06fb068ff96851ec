"""Requests, counted at the provider's server."""

from unittest.mock import Mock

import pytest

from pipelines.extract.extractor import Extractor
from tests.support.sources.cloud import OWNER
from tests.support.sources.google_accounts import ADMIN, drive_error

FILES = 2000


def requests_of(rig, cloud):
    cloud.requests.clear()
    rig.sync()
    return len(cloud.requests)


def test_the_budgets_hold_at_two_thousand_files(rig, cloud, monkeypatch):
    cloud.page_size = 100  # The least that either gives: Drive's, when permissions are asked for.
    for number in range(FILES):
        cloud.write(f"/top/{number % 40}/{number}.txt", f"text {number}".encode())
    rig.add(cloud)

    assert FILES <= requests_of(rig, cloud) <= 1.02 * FILES + 20
    assert requests_of(rig, cloud) <= 10

    cloud.move("/top", "/renamed")
    cloud.move("/renamed/1", "/moved")
    cloud.move("/renamed/2/2.txt", "/two.txt")
    cloud.write("/copy.txt", b"text 3")
    cloud.share("/renamed/4", "ann@example.com")
    monkeypatch.setattr(Extractor, "extract", extract := Mock())
    requests_of(rig, cloud)
    assert (cloud.downloads, extract.call_count) == (0, 0)
    assert len(rig.found_by("ann@example.com")) == FILES // 40
    assert rig.texts()["/copy.txt"] == "text 3"
    assert list(rig.statuses().values()) == ["ok"] * (FILES + 1)


@pytest.mark.parametrize("team", [None, {}], ids=["user", "team"])
def test_each_dropbox_item_with_members_costs_at_most_two(rig, dropbox, team):
    dropbox.team = team
    for number in range(10):
        dropbox.write(f"/{number}/nested/a.txt", b"text")
        for path in (f"/{number}", f"/{number}/nested", f"/{number}/nested/a.txt"):
            dropbox.share(path, "ann@example.com")
    rig.add(dropbox)
    rig.sync()

    assert requests_of(rig, dropbox) <= 10 + 2 * 30


def test_each_shared_folder_of_a_whole_team_costs_at_most_two(rig, dropbox):
    dropbox.team = {}
    for number in range(20):
        dropbox.add_namespace(f"Shared {number}", "shared_folder")
    rig.add(dropbox, whole_team=True)
    rig.sync()

    assert requests_of(rig, dropbox) <= 10 + 2 * 20


@pytest.mark.parametrize("settings", [{}, {"personal_drives": False}, {"personal_drives": True}])
def test_each_shared_drive_and_each_delegated_user_costs_at_most_two(rig, drive, settings):
    drive.page_size = 100
    for number in range(20):
        drive.add_user(email := f"user{number}@example.com")
        drive.join(f"Drive {number}", email)
        drive.join(f"Drive {number}")
        drive.write(f"/Drive {number}/a.txt", b"text")
    rig.add(drive, **settings | ({"admin": ADMIN, "all_users": True} if settings else {}))
    rig.sync()
    assert len(rig.files()) == 20

    assert requests_of(rig, drive) <= 10 + 2 * 20 + 2 * (21 if settings else 0)


@pytest.mark.parametrize("role", ["reader", "writer"])
def test_each_hundred_items_shared_with_a_drive_account_cost_at_most_two(rig, drive, role):
    drive.page_size = 100
    drive.add_top("guest@example.org")
    for number in range(150):
        drive.write(f"/guest@example.org/{number}/Folder/a.txt", b"text")
        drive.write(f"/guest@example.org/{number}/b.txt", b"text")
        for name in ("Folder", "b.txt"):
            drive.share(f"/guest@example.org/{number}/{name}", OWNER, role)
    rig.add(drive)
    rig.sync()

    assert requests_of(rig, drive) <= 10 + 2 * 3


def test_colleagues_files_in_a_users_long_list_of_shared_items_cost_nothing(rig, drive):
    drive.add_top("guest@example.org")
    for email in (users := ["ann@example.com", "bob@example.com"]):
        drive.add_user(email)
    for path in ("/guest@example.org/a.txt", *(f"/bob@example.com/{number}.txt" for number in range(60))):
        drive.write(path, b"text")
        drive.share(path, "ann@example.com", "writer")
    rig.add(drive, users=users, personal_drives=True)
    rig.sync()
    requests_of(rig, drive)

    assert sum(request.path.startswith("/drive/v3/files") for request in drive.requests) <= 2


@pytest.mark.parametrize("settings", [{}, {"readers": "anyone"}], ids=["own readers", "fixed readers"])
def test_each_folder_that_comes_through_a_group_costs_at_most_two(rig, drive, settings):
    drive.page_size, drive.groups = 100, {"team@example.com": [OWNER]}
    drive.add_top("guest@example.org")
    for number in range(100):
        drive.write(f"/guest@example.org/Team/{number % 4}/{number}.txt", b"text")
    drive.share("/guest@example.org/Team", "team@example.com", "writer", type="group")
    rig.add(drive, **settings)
    assert rig.sync().files["added"] == 100

    assert requests_of(rig, drive) <= 10 + 2 * 5


def test_folders_that_are_shared_with_the_account_itself_cost_nothing_with_fixed_readers(rig, drive):
    drive.add_top("guest@example.org")
    for number in range(20):
        drive.write(f"/guest@example.org/Team/{number}/a.txt", b"text")
    drive.share("/guest@example.org/Team", OWNER)
    rig.add(drive, readers="anyone")
    rig.sync()

    assert requests_of(rig, drive) <= 10


def test_a_groups_folder_is_walked_once_for_all_its_members(rig, drive):
    drive.page_size, users = 100, [f"user{number}@example.com" for number in range(5)]
    drive.groups["team@example.com"] = users
    drive.add_top("guest@example.org")
    for number in range(10):
        drive.write(f"/guest@example.org/Team/{number}/a.txt", b"text")
    drive.share("/guest@example.org/Team", "team@example.com", "writer", type="group")
    for email in users:
        drive.add_user(email)
    drive.opened.add((users[-1], drive.find("/guest@example.org/Team/0")))
    rig.add(drive, admin=ADMIN, all_users=True, personal_drives=True)

    rig.sync()
    assert sum("in parents" in request.query.get("q", "") for request in drive.requests) == 11
    assert len(rig.found_by(users[-1])) == 10

    writes = rig.write_count
    rig.sync()
    assert rig.write_count == writes

    users.pop(0)  # The one as whom it was walked.
    assert (rig.sync().downloaded, len(rig.found_by(users[-1]))) == (0, 10)


def test_each_user_without_drive_costs_at_most_four(rig, drive):
    drive.page_size = 100
    for number in range(20):
        drive.add_user(email := f"user{number}@example.com")
        drive.without_drive[email] = drive_error(401, "authError")
    rig.add(drive, admin=ADMIN, all_users=True, personal_drives=True)
    rig.sync()

    assert requests_of(rig, drive) <= 10 + 2 + 4 * 20


@pytest.mark.parametrize("top", ["/Own", "/Sales", "/guest@example.org"])
def test_a_hundred_chosen_folders_take_few_round_trips_and_each_is_still_checked(rig, drive, top):
    drive.page_size, drive.groups = 100, {"team@example.com": [OWNER]}
    drive.join("Sales")
    drive.add_top("guest@example.org")
    for number in range(100):
        drive.write(f"{top}/{number}/Folder {number}/{number}.txt", b"text")
        drive.share(f"{top}/{number}", "team@example.com", "writer", type="group")
        drive.share(f"{top}/{number}", "ann@example.com")
    folders, round_trips = [drive.find(f"{top}/{number}/Folder {number}").id for number in range(100)], []
    for chosen in (folders[:1], folders):
        rig.add(drive, folders=chosen)
        rig.sync()
        round_trips.append(requests_of(rig, drive))
    assert round_trips[1] <= 3 * round_trips[0]

    for number in (7, 8):
        drive.unshare(f"{top}/{number}", "ann@example.com")
    drive.fail(lambda request: request.path.endswith(folders[8]), drive_error(500, "backendError"), times=1)
    rig.sync()
    assert len(rig.found_by("ann@example.com")) == 98


@pytest.mark.proxy("cluster", "tika")
def test_new_files_beside_old_ones_take_no_search_each(rig, folder):
    for number in range(60):
        rig.add(folder).write(f"/old/{number}.txt", f"old {number}".encode())
    rig.sync()
    for number in range(60):
        folder.write(f"/new/{number}.txt", f"{'new' if number % 2 else 'old'} {number}".encode())
    rig.cluster.requests.clear()
    extractions = rig.extractions
    rig.sync()

    assert (rig.extractions - extractions, sum("/_search" in one.path for one in rig.cluster.requests) < 20) == (
        30,
        True,
    )


@pytest.mark.proxy("tika")
def test_a_single_copy_among_many_files_is_found_by_a_search(rig, folder, set_limit):
    set_limit("sync.fill.cache.KEYS_FOR_A_SEARCH", 0)
    rig.add(folder).write("/a.txt", b"text")
    rig.sync()
    folder.write("/b.txt", b"text")
    rig.sync()

    assert (rig.extractions, rig.texts()["/b.txt"]) == (1, "text")
