from datetime import UTC, datetime, timedelta

import pytest

from connectors import Access, Gone
from connectors.items import Barrier
from sync.model.codec import encode
from sync.model.document import Document
from sync.model.placement import Placer
from sync.model.rules import Rules
from sync.reconcile.tree import SCHEMA, Tree
from sync.store.scratch import scratch
from tests.support.items import ANN, BOB, file, folder, renamed, shared_with

NOW = datetime(2026, 7, 31, tzinfo=UTC)
CLOSED = Barrier("restricted", "It is closed to us.")


def placed(events, *, stored=(), full=False, **settings):
    """Each live item's placement by its path, after these events on an index that holds these items."""
    with scratch(SCHEMA) as db:
        tree = Tree(db, Placer(now=NOW, **settings))
        for event in events:
            tree.add_event(event)
        tree.merge_feeds()
        if stored:
            earlier = zip(stored, placed(stored).values(), strict=True)
            tree.add_stored(encode(Document(item, place), "files").sync for item, place in earlier)
        tree.find_live(after_full_scan=full)
        tree.place_live()
        order = {item.id: number for number, item in enumerate(events) if not isinstance(item, Gone)}
        return {place.path: place for item, place in sorted(tree.places(), key=lambda row: order.get(row[0].id, -1))}


def readers(*events, **options):
    return {path: set(place.audience.readers) for path, place in placed(events, **options).items()}


def by_path(path, item_id, make=file):
    parent, _, name = path.rpartition("/")
    return make(name, parent or None, id=item_id, address=path)


def test_a_path_and_readers_come_from_the_folders_above_in_whatever_order_they_are_listed():
    items = [folder("HR", access=shared_with(ANN)), folder("Pay", "HR", access=shared_with(BOB)), file("a", "Pay")]

    expected = {"/HR": {ANN}, "/HR/Pay": {ANN, BOB}, "/HR/Pay/a": {ANN, BOB}}
    assert readers(*items) == readers(*reversed(items)) == expected
    assert placed(items)["/HR/Pay/a"].ancestors == ("HR", "Pay")


@pytest.mark.parametrize(("access", "expected"), [(Access(grants={BOB}), {BOB}), (None, set())])
def test_an_item_that_does_not_inherit_or_whose_readers_are_unknown_gets_none_from_its_folder(access, expected):
    assert readers(folder("HR", access=shared_with(ANN)), file("a", "HR", access=access))["/HR/a"] == expected


def test_a_denial_is_inherited_and_a_grant_lasts_until_its_end():
    tomorrow = NOW + timedelta(days=1)
    access = shared_with(denies={"group:Temps"}, expiring={(ANN, tomorrow), (BOB, NOW)})

    audience = placed([folder("HR", access=access), file("a", "HR")])["/HR/a"].audience

    assert (audience.readers, audience.denied, audience.until) == ({ANN}, {"group:temps"}, tomorrow)


def test_fixed_readers_replace_the_sources():
    assert readers(file("a", access=shared_with(ANN)), fixed_readers=frozenset({BOB})) == {"/a": {BOB}}


def test_an_item_whose_parent_is_out_of_sight_hangs_from_its_fallback_and_inherits_nothing_there():
    shared = folder("Shared", access=shared_with(ANN))

    found = readers(
        shared, file("a", "unseen"), file("b", "unseen", fallback="Shared"), file("c", "unseen", fallback=None)
    )

    assert found == {"/Shared": {ANN}, "/a": set(), "/Shared/b": set()}


def test_an_excluded_folder_takes_all_below_it():
    items = [folder("HR"), folder("Pay", "HR"), file("a", "Pay"), file("b", "HR")]

    assert placed(items, rules=Rules(exclude=["pay/"])).keys() == {"/HR", "/HR/b"}


def test_folders_in_a_cycle_are_not_placed():
    assert placed([folder("A", "B"), folder("B", "A"), file("a", "A"), file("b")]).keys() == {"/b"}


@pytest.mark.parametrize(
    ("events", "paths"),
    [
        ([file("a"), renamed(file("a"), "b")], {"/b"}),
        ([file("a"), Gone("a")], set()),
        ([Gone("a"), file("a")], {"/a"}),
    ],
)
def test_the_latest_event_wins(events, paths):
    assert placed(events).keys() == paths


def test_after_a_feed_silence_means_unchanged_but_after_a_full_scan_it_means_gone():
    stored = [file("a"), file("b")]

    assert placed([file("a")], stored=stored).keys() == {"/a", "/b"}
    assert placed([file("a")], stored=stored, full=True).keys() == {"/a"}


def test_a_folders_rename_and_its_tombstone_reach_stored_descendants():
    stored = [folder("HR"), folder("Pay", "HR"), file("a", "Pay")]

    assert placed([renamed(stored[0], "People")], stored=stored).keys() == {"/People", "/People/Pay", "/People/Pay/a"}
    assert placed([Gone("Pay")], stored=stored).keys() == {"/HR"}


def test_a_folder_that_we_may_no_longer_list_keeps_its_descendants_for_nobody():
    stored = [folder("HR", access=shared_with(ANN)), file("a", "HR", access=shared_with(BOB))]

    found = readers(folder("HR", access=shared_with(ANN), barrier=CLOSED), stored=stored, full=True)

    assert found == {"/HR": set(), "/HR/a": set()}


def test_a_tombstone_by_path_removes_what_was_reported_below_it_but_no_sibling_with_a_longer_name():
    events = [by_path("/hr", "1", folder), by_path("/hr/a", "2"), by_path("/hr 2", "3"), Gone("/hr")]

    assert placed(events).keys() == {"/hr 2"}


def test_a_file_that_takes_a_folders_path_removes_that_folders_contents():
    stored = [by_path("/hr", "1", folder), by_path("/hr/a", "2")]

    assert placed([by_path("/hr", "3")], stored=stored).keys() == {"/hr"}


def test_a_tombstone_from_one_feed_does_not_remove_an_item_that_lives_in_another():
    item = file("a", log="ann", standalone=True)

    assert placed([item, Gone("a", log="bob")]).keys() == {"/a"}
    assert placed([Gone("a", log="bob")], stored=[item]).keys() == {"/a"}
    assert placed([Gone("a", log="ann")], stored=[item]).keys() == set()


def test_between_feeds_known_readers_beat_unknown_ones():
    known = file("a", log="ann", standalone=True, access=shared_with(ANN))
    unknown = file("a", log="bob", standalone=True, access=None)

    assert readers(known, unknown) == readers(unknown, known) == readers(unknown, stored=[known]) == {"/a": {ANN}}


def test_a_file_is_nobodys_folder():
    assert placed([file("a"), file("b", "a")]).keys() == {"/a", "/b"}


def test_readers_are_kept_in_lower_case():
    assert readers(file("a", access=shared_with(ANN.upper()))) == {"/a": {ANN}}
