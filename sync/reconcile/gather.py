"""Fills the tree from the source and the index. It writes nothing, so a listing that breaks off changes nothing."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from connectors import (
    ChangeFeed,
    Checkpoint,
    Connector,
    Crawling,
    Event,
    Expired,
    Gone,
    Item,
    Lost,
    Notice,
    Prefetching,
    Rechecking,
    Unknown,
)
from connectors.http import MAX_CONCURRENT_REQUESTS
from connectors.naming import some_of
from pipelines.depth import MAX_DEPTH
from pipelines.index import SourceIndex
from pipelines.index.schema.fields import Field
from pipelines.index.store.conditions import Terms
from sync.batching import batched
from sync.errors import SyncError
from sync.progress import Progress
from sync.reconcile.last_scan import StoredItems
from sync.reconcile.lookups import PendingLookups
from sync.reconcile.tree import Tree
from sync.source import concurrency_of

T = TypeVar("T")

TERMS_PER_QUERY = 2000
PREFETCHED_ITEMS = 100


class Gatherer:
    """Runs one listing, and then looks up whatever else the tree needs in the index and the source."""

    def __init__(self, tree: Tree, connector: Connector, progress: Progress) -> None:
        self._tree = tree
        self._connector = connector
        self._progress = progress
        self.lost: list[str] = []
        self.notices: list[str] = []

    def full(self, index: SourceIndex | None, *, may_download: bool = True) -> str:
        """Scan the source, and read the whole index if there is one. Return the cursor."""
        tree, lookups = self._tree, PendingLookups(self._tree)
        if isinstance(self._connector, Crawling):
            self._load_all(index)
            cursor = self._add_until_checkpoint(self._connector.crawl(StoredItems(tree.db, may_download)))
        else:
            cursor = self._add_until_checkpoint(self._connector.scan())
            self._load_all(index)
        tree.find_live(after_full_scan=True)
        if isinstance(feed := self._connector, ChangeFeed):
            asked = not self.lost and self._ask(lookups.missed_by_the_full_scan(), partial(_confirm, feed))
            while self._ask(lookups.missing_parents(by_path_only=True), feed.lookup) or asked:
                tree.find_live(after_full_scan=True)
                asked = False
        tree.place_live()
        self._warn_of_deep_folders()
        return cursor

    def incremental(self, index: SourceIndex, feed: ChangeFeed, since: str, *, last_job_finished: bool) -> str:
        """Read the feed, and as much of the index as it touches. Return the new cursor."""
        lookups = PendingLookups(self._tree, trust_folders=last_job_finished)
        cursor = self._add_until_checkpoint(feed.changes(since))
        index.refresh()
        self._tree.add_stored(index.scan_for_recheck(self._tree.placer.now))
        # Each step relies on the answers of those before it, and can give them more to look up.
        while self._load(index, lookups) or self._look_up(feed, lookups) or self._scan(lookups):
            pass
        self._warn_of_deep_folders()
        return cursor

    def _warn_of_deep_folders(self) -> None:
        if paths := {_shortened(path) for path in self._tree.deepest_folders()}:
            self.notices.append(
                f"Folders are indexed {MAX_DEPTH} levels deep, so what is in {some_of(paths)} is too deep "
                "and left out. Move it higher up, or add its folder to `exclude`."
            )

    def _load_all(self, index: SourceIndex | None) -> None:
        if index:
            index.refresh()
            self._tree.add_stored(index.scan())

    def _load(self, index: SourceIndex, lookups: PendingLookups) -> bool:
        """Load the first kind of stored item that the tree lacks. Returns whether there was any."""
        for field, subjects in (
            (Field.ID, lookups.ids_to_load),
            (Field.REF, lookups.refs_to_load),
            (Field.ANCESTORS, lookups.subtrees_to_load),
        ):
            asked = False
            for batch in batched(subjects(), TERMS_PER_QUERY):
                asked = True
                self._tree.add_stored(index.scan(Terms(field, batch)))
            if asked:
                return True
        return False

    def _look_up(self, feed: ChangeFeed, lookups: PendingLookups) -> bool:
        self._tree.find_live(after_full_scan=False)
        return (
            self._ask(lookups.refs_to_look_up(), lambda ref: feed.lookup(ref) or Gone(ref))
            or self._ask(lookups.missing_parents(by_path_only=False), feed.lookup)
            or self._ask(lookups.missed_by_a_scan(), partial(_confirm, feed))
            or (isinstance(feed, Rechecking) and self._recheck(feed, lookups))
        )

    def _recheck(self, feed: Rechecking, lookups: PendingLookups) -> bool:
        asked = False
        for items in batched(lookups.items_to_recheck(), PREFETCHED_ITEMS):
            if isinstance(feed, Prefetching):
                feed.prefetch(items)
            asked = self._ask(iter(items), feed.recheck)
        return asked

    def _scan(self, lookups: PendingLookups) -> bool:
        self._tree.place_live()
        asked = False
        for folder in lookups.folders_to_scan():
            asked = True
            for event in self._connector.scan(folder.locator):
                if isinstance(event, Item) and event.is_folder:
                    lookups.mark_scanned(event)
                if isinstance(event, Item | Gone | Unknown | Expired):
                    self._add(event)
        return asked

    def _ask(self, subjects: Iterator[T], ask: Callable[[T], Item | Gone | None]) -> bool:
        """Ask the source about each subject, and add its answers to the tree. Returns whether there were any."""
        asked = False
        with ThreadPoolExecutor(concurrency_of(self._connector, MAX_CONCURRENT_REQUESTS)) as pool:
            for batch in batched(subjects, 8 * MAX_CONCURRENT_REQUESTS):
                asked = True
                for answer in filter(None, pool.map(ask, batch)):
                    self._add(answer)
        return asked

    def _add_until_checkpoint(self, events: Iterator[Event]) -> str:
        for event in events:
            if isinstance(event, Checkpoint):
                self._tree.merge_feeds()
                return event.cursor
            if isinstance(event, Lost):
                self.lost.append(event.message)
            elif isinstance(event, Notice):
                self.notices.append(str(event))
            else:
                self._add(event)
        raise SyncError(
            "The source's list of files ended early and may be incomplete, so it was not applied. Run the sync again."
        )

    def _add(self, event: Item | Gone | Unknown | Expired) -> None:
        self._tree.add_event(event)
        self._progress.advance()


def _shortened(path: str) -> str:
    names = path.split("/")
    return "/".join([*names[:5], "…", *names[-2:]])


def _confirm(feed: ChangeFeed, item: Item) -> Item | Gone:
    """Look up an item that a scan did not list, in case the scan merely skipped it."""
    return feed.lookup(item.ref, item.log) or Gone(item.ref, item.log)
