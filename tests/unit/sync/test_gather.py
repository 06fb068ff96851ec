"""What a job asks of the source and loads from the index, beyond the listing itself."""

from datetime import UTC, datetime

import pytest

from connectors import Checkpoint, Gone
from connectors.items import Barrier
from sync.errors import SyncError
from tests.support.items import ANN, file, folder, renamed, shared_with
from tests.support.memory_index import MemoryIndex

HR, A, B = folder("HR", access=shared_with(ANN)), file("a", "HR"), file("b")


@pytest.fixture
def index():
    return MemoryIndex()


@pytest.fixture
def source(index):
    return index.sync(HR, A, B)


def steps(index, source, *events, **options):
    """Run a job on a feed that has these events, and return what it wrote."""
    source.events = events
    with index.planning(source, **options) as plan:
        index.apply(plan)
        return {step.id: step.action for step in plan}


def test_an_event_that_changes_nothing_writes_nothing(index, source):
    assert steps(index, source, B) == {}


def test_a_folder_that_comes_into_sight_is_scanned_since_the_feed_names_only_the_folder(index, source):
    source.items |= {"New": folder("New"), "c": file("c", "New")}

    assert steps(index, source, source.items["New"]) == {"New": "added", "c": "added"}


def test_a_folder_that_is_closed_to_us_takes_the_readers_from_all_below_it(index, source):
    steps(index, source, renamed(HR, "HR", barrier=Barrier("restricted", "It is closed to us.")))

    assert index.readers()["/HR/a"] == set()


def test_a_file_that_a_full_scan_has_skipped_is_looked_up_and_kept(index, source):
    source.scan = lambda: iter([HR, A, Checkpoint()])

    assert steps(index, source, full=True) == {}


def test_a_listing_with_no_checkpoint_gives_no_plan(index, source):
    source.scan = lambda: iter([HR, A])

    with pytest.raises(SyncError, match="ended early"):
        steps(index, source, full=True)


@pytest.fixture
def held(index, source):
    """The deletions of HR and a are held."""
    source.items, source.events = {"b": B}, [Gone("HR")]
    with index.planning(source) as plan:
        plan.hold_deletions(datetime(2026, 7, 31, tzinfo=UTC))
        index.apply(plan)


def test_held_deletions_are_planned_again_though_the_feed_has_moved_on(index, source, held):
    assert steps(index, source) == {"HR": "deleted", "a": "deleted"}


def test_a_held_file_stays_gone_when_its_folder_comes_back_closed(index, source, held):
    closed = renamed(HR, "HR", barrier=Barrier("restricted", "It is closed to us."))

    assert steps(index, source, closed) == {"HR": "updated", "a": "deleted"}


def test_a_held_file_comes_back_with_a_folder_that_the_feed_reports_alone(index, source, held):
    source.items |= {"HR": HR, "a": A}

    assert steps(index, source, HR) == {"HR": "updated", "a": "updated"}
    assert index.readers()["/HR/a"] == {ANN}
