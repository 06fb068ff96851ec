"""Requests, counted at the provider's server."""

import threading

import pytest

from connectors.contract import by_path, read
from tests.support.google_accounts import ADMIN
from tests.support.rig import connect
from tests.support.server import Reply

FILES = 2000


def requests_of(rig, cloud):
    cloud.requests.clear()
    rig.sync()
    return len(cloud.requests)


def test_the_budgets_hold_at_two_thousand_files(rig, cloud):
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
    extractions = rig.extractions
    requests_of(rig, cloud)
    assert (cloud.downloads, rig.extractions) == (0, extractions)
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


def test_retry_after_holds_back_every_thread(cloud, monkeypatch):
    class Clock:
        """Stands still until it is told to move."""

        now, moved, sleepers = 0, threading.Event(), threading.Semaphore(0)

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.sleepers.release()
            self.moved.wait()

    cloud.write("/a.txt", b"alpha")
    connector = connect(cloud)
    item, texts = by_path(connector.scan())["/a.txt"], []
    monkeypatch.setattr("connectors.http.time", clock := Clock())
    cloud.fail(cloud.is_download, Reply(429, headers={"Retry-After": 30}), times=1)
    threads = [threading.Thread(target=lambda: texts.append(read(connector, item)), daemon=True) for _ in range(4)]
    for thread in threads:
        thread.start()
        assert clock.sleepers.acquire(timeout=30)
    assert cloud.downloads == 1

    clock.now = 30
    clock.moved.set()
    for thread in threads:
        thread.join()
    assert texts == [b"alpha"] * 4
