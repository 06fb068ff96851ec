from datetime import UTC, datetime

import pytest

from connectors.items import Barrier
from sync.model.placement import Placer
from sync.model.rules import Rules
from sync.reconcile.plan import Phase
from tests.support.items import ANN, BOB, file, folder, renamed, shared_with
from tests.support.memory_index import MemoryIndex, MemorySource

HR, PAY = folder("HR", access=shared_with(ANN)), folder("Pay", "HR")
A, B = file("a", "Pay", size=10), file("b", size=5)
NOW = datetime(2026, 7, 31, tzinfo=UTC)


@pytest.fixture
def index():
    (index := MemoryIndex()).sync(HR, PAY, A, B)
    return index


def planning(index, *items):
    return index.planning(MemorySource({item.id: item for item in items}), full=True)


def steps(index, *items):
    with planning(index, *items) as plan:
        return [(step.action, step.id) for step in plan]


def test_nothing_is_written_when_nothing_has_changed(index):
    assert steps(index, HR, PAY, A, B) == []


@pytest.mark.parametrize(
    ("item", "action"),
    [
        (renamed(B, "b", version="2"), "changed"),
        (renamed(B, "b", stamp="2"), "changed"),
        (renamed(B, "c"), "moved"),
        (renamed(B, "b", parent="HR"), "moved"),
        (renamed(B, "b", access=shared_with(BOB)), "updated"),
    ],
)
def test_each_kind_of_change_has_its_action(index, item, action):
    assert steps(index, HR, PAY, A, item) == [(action, "b")]


def test_a_folder_is_written_after_its_descendants_and_deeper_folders_first(index):
    assert steps(index, renamed(HR, "People"), PAY, A, B) == [("moved", "a"), ("updated", "Pay"), ("updated", "HR")]


def test_deletions_and_revocations_come_before_additions(index):
    with planning(index, file("new"), folder("HR"), PAY, A) as plan:
        phases = {step.id: step.phase for step in plan if not step.is_folder}

    assert phases == {"a": Phase.REVOKE, "b": Phase.REVOKE, "new": Phase.FILES}


@pytest.mark.parametrize("proof", [{"hash": "md5:1"}, {"identity": "7"}])
def test_a_deletion_and_an_addition_of_the_same_bytes_are_one_move_that_keeps_the_text(index, proof):
    index.sync(HR, PAY, A, file("b", **proof))
    with planning(index, HR, PAY, A, file("c", version="b", **proof)) as plan:
        assert [(step.action, step.id, step.text_from) for step in plan] == [
            ("moved", "c", "b"),
            ("deleted", "b", None),
        ]
        assert plan.tallies.keys() == {"moved"}
        index.apply(plan)

    assert (index.fill(), index.documents["c"].result.content.body) == (set(), "b")


def test_files_with_no_version_are_never_taken_for_a_move():
    (index := MemoryIndex()).sync(file("a", version=""))

    assert steps(index, file("b", version="")) == [("deleted", "a"), ("added", "b")]


def test_what_a_new_rule_leaves_out_is_deleted(index):
    index.placer = Placer(Rules(exclude=["/HR/Pay/"]))

    assert sorted(steps(index, HR, PAY, A, B)) == [("deleted", "Pay"), ("deleted", "a")]


def test_the_tallies_count_files_and_their_bytes_but_no_folder(index):
    with planning(index) as plan:
        tally = plan.tallies["deleted"]

    assert (tally.files, tally.bytes, tally.paths) == (2, 15, ["/HR/Pay/a", "/b"])


def test_a_held_file_keeps_its_text_for_nobody_is_held_only_once_and_comes_back_unread(index):
    for expected in ({"held"}, set()):
        with planning(index, B) as plan:
            assert plan.all_held_files_still_missing() == (not expected)
            plan.hold_deletions(NOW)
            assert plan.tallies.keys() == expected
            index.apply(plan)
    assert (index.readers()["/HR/Pay/a"], index.documents["a"].result.content.body) == (set(), "a")

    with planning(index, HR, PAY, A, B) as plan:
        assert not plan.all_held_files_still_missing()
        index.apply(plan)

    assert (index.readers()["/HR/Pay/a"], index.fill()) == ({ANN}, set())


def test_a_file_that_could_not_be_read_is_never_the_origin_of_a_move():
    (index := MemoryIndex()).sync(file("a", barrier=Barrier("restricted", "Downloads are off.")))

    assert steps(index, file("b", version="a")) == [("deleted", "a"), ("added", "b")]


def test_holds_do_not_stand_once_any_of_their_files_is_back(index):
    with planning(index) as plan:
        plan.hold_deletions(NOW)
        index.apply(plan)

    with planning(index, B) as plan:
        assert not plan.all_held_files_still_missing()
