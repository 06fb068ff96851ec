"""Turns the paths that a watch has reported into a change feed, so that one change costs no full scan."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from connectors import Checkpoint, Event, Gone, Item, Lookup


@dataclass(frozen=True)
class HintedFeed:
    source: Lookup
    refs: Collection[str]

    def changes(self, cursor: str) -> Iterator[Event]:
        for ref in sorted(self.refs):
            yield Gone(ref)  # A watch does not say what happened, so a folder that is still there gets scanned.
            if item := self.source.lookup(ref):
                yield item
        yield Checkpoint(cursor)

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        return self.source.lookup(ref, log)
