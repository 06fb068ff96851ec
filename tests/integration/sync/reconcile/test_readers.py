"""Readers are derived in one place for every connector, so a plain list of items will do for a source."""

from dataclasses import replace

import pytest

from connectors import Access, Barrier, Checkpoint, Item
from sync.job import run_job
from sync.progress import Progress
from sync.request import JobRequest
from tests.support.server import hang_up

ANN, BOB = "user:ann@example.com", "user:bob@example.com"


class Listed:
    scope = "listed"

    def __init__(self, events):
        self.events = events

    def scan(self, folder=None):
        return iter(self.events)

    def read(self, locator):
        yield locator.encode()


def item(name, parent=None, text="words", grants=(), inherits=True, barrier=None):
    access = None if grants is None else Access(grants=grants, inherits=inherits)
    facts = {"is_folder": "." not in name, "access": access, "barrier": barrier}
    return Item(id=name, name=name, parent=parent, locator=text, version=name + text, **facts)


@pytest.fixture
def sync(rig, folder):
    rig.add(folder)
    return lambda *events: run_job(replace(rig.source(), connector=Listed(events)), JobRequest(), Progress())


def readers(rig):
    return {file["name"]: file["_allow_access_control"] for file in rig.files().values()}


def test_readers_are_inherited_unless_cut_off_or_unknown(rig, sync):
    sync(
        item("top", grants=(ANN.upper(),)),
        item("middle", "top"),
        item("inherits.txt", "middle", grants=(BOB,)),
        item("own.txt", "middle", grants=(BOB,), inherits=False),
        item("unknown.txt", "middle", grants=None),
        Checkpoint(),
    )

    assert readers(rig) == {"inherits.txt": [ANN, BOB], "own.txt": [BOB], "unknown.txt": ["nobody"]}


@pytest.mark.proxy("cluster")
def test_a_revocation_is_written_first_and_a_folder_last(rig, sync):
    sync(item("top", grants=(ANN, BOB)), item("old.txt", "top"), Checkpoint())
    before = len(rig.writes)

    sync(item("added.txt"), item("top", grants=(ANN,)), item("old.txt", "top"), Checkpoint())

    order = [target["_id"] for write in rig.writes[before:] for target in write.values()]
    assert order == ["old.txt", "added.txt", "top", "added.txt"]
    assert readers(rig)["old.txt"] == [ANN]


@pytest.mark.proxy("tika")
def test_new_readers_never_see_old_text(rig, sync):
    sync(item("a.txt", text="secret", grants=(ANN,)), Checkpoint())
    rig.tika.fail("", hang_up)

    sync(item("a.txt", text="harmless", grants=(ANN, BOB)), Checkpoint())

    assert (readers(rig), rig.texts()) == ({"a.txt": [ANN, BOB]}, {"/a.txt": None})
    assert "secret" not in str(rig.documents())


def test_a_folder_that_we_are_denied_keeps_its_descendants_for_nobody(rig, sync):
    tree = [item("top", grants=(ANN,)), item("deep", "top"), item("a.txt", "deep", grants=(BOB,), inherits=False)]
    sync(*tree, Checkpoint())

    sync(item("top", grants=(ANN,), barrier=Barrier("restricted", "No entry.")), Checkpoint())
    assert (readers(rig), rig.texts()) == ({"a.txt": ["nobody"]}, {"/top/deep/a.txt": "words"})

    assert sync(*tree, Checkpoint()).downloaded == 0
    assert readers(rig) == {"a.txt": [BOB]}


def test_a_listing_with_no_checkpoint_deletes_nothing(rig, sync):
    sync(item("a.txt"), Checkpoint())

    assert "ended early" in sync().error
    assert rig.texts() == {"/a.txt": "words"}


def test_a_cycle_in_a_listing_deletes_nothing(rig, sync):
    sync(item("a"), item("b", "a"), item("c.txt", "b"), Checkpoint())

    assert sync(item("a", "b"), item("b", "a"), item("c.txt", "b"), Checkpoint()).completed
    assert rig.texts() == {"/a/b/c.txt": "words"}


def test_a_folder_that_is_unshared_during_a_long_listing_is_so_before_the_fill(rig, drive, monkeypatch):
    monkeypatch.setattr("sync.reconcile.run.SLOW_LISTING_SECONDS", 0)
    drive.join("Sales")
    drive.join("Sales", "ann@example.com", "reader")
    rig.add(drive, drives="Sales").write("/Sales/a.txt", b"harmless")

    def unshare_and_edit(request, answer):
        drive.leave("Sales", "ann@example.com")
        drive.write("/Sales/a.txt", b"secret")
        return answer()

    drive.fail(lambda request: request.path == "/drive/v3/files", unshare_and_edit, times=1)

    assert rig.sync().kind == "full"
    assert (rig.texts(), rig.found_by("ann@example.com")) == ({"/Sales/a.txt": "secret"}, set())
