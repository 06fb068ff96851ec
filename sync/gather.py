"""Fills the tree from the source and the index. It writes nothing, so a listing that breaks off changes nothing."""

from collections.abc import Iterator

from connectors import ChangeFeed, Checkpoint, Connector, Gone, Item
from pipelines.index import SourceIndex
from sync.errors import SyncError
from sync.progress import Progress
from sync.scratch import batched
from sync.tree import Tree

TERMS_PER_QUERY = 2000


class Gatherer:
    def __init__(self, tree: Tree, connector: Connector, index: SourceIndex, progress: Progress) -> None:
        self._tree = tree
        self._connector = connector
        self._index = index
        self._progress = progress

    def everything(self) -> str:
        """Scan the source and read the whole index. Return the cursor."""
        cursor = self._hear(self._connector.scan())
        self._index.refresh()
        self._tree.remember(self._index.everything())
        while self._look_up_loose_ends(everything_was_seen=True):
            pass
        return cursor

    def changes(self, feed: ChangeFeed, since: str, *, last_job_finished: bool) -> str:
        """Read the feed, and as much of the index as it touches. Return the new cursor."""
        tree = self._tree
        cursor = self._hear(feed.changes(since))
        self._index.refresh()
        # Each step can raise questions for those before it, and relies on their answers.
        while (
            self._load("id", tree.ids_to_load())
            or self._load("sync.ref", tree.refs_to_load())
            or self._load("sync.ancestors", tree.subtrees_to_load(trust_folders=last_job_finished))
            or self._scan_arrivals()
            or self._look_up_loose_ends(everything_was_seen=False)
        ):
            pass
        return cursor

    def _hear(self, events: Iterator[Item | Gone | Checkpoint]) -> str:
        for event in events:
            if isinstance(event, Checkpoint):
                return event.cursor
            self._tree.hear(event)
            self._progress.advance()
        raise SyncError("The source's listing ended with no checkpoint, so it may be incomplete. Run again.")

    def _load(self, field: str, values: Iterator[str]) -> bool:
        asked = False
        for batch in batched(values, TERMS_PER_QUERY):
            asked = True
            self._tree.remember(self._index.with_any(field, batch))
        return asked

    def _scan_arrivals(self) -> bool:
        asked = False
        for folder in self._tree.folders_to_scan():
            asked = True
            for event in self._connector.scan(folder.locator):
                if not isinstance(event, Checkpoint):
                    self._take_answer(event)
        return asked

    def _look_up_loose_ends(self, *, everything_was_seen: bool) -> bool:
        self._tree.keep_unmentioned(everything_was_seen=everything_was_seen)
        asked = False
        if isinstance(self._connector, ChangeFeed):
            for ref in self._tree.refs_to_look_up():
                asked = True
                if found := self._connector.lookup(ref):
                    self._take_answer(found)
                else:
                    self._tree.hear(Gone(ref))
        return asked

    def _take_answer(self, event: Item | Gone) -> None:
        self._tree.hear(event)
        self._progress.advance()
        # A scan reaches all the way down by itself, and a folder that was looked up can lie above the source's scope.
        if isinstance(event, Item) and event.is_folder:
            self._tree.needs_no_scan(event)
