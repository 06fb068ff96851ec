"""Hides and unhides the files that an operator names, and finds their copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from docferry.app.locate import matches, only_match
from docferry.config import Config
from docferry.errors import UsageError
from pipelines.extract.text.cleaning import one_line
from pipelines.index import Catalog, SourceIndex
from pipelines.index.schema.document import SyncFields
from pipelines.index.schema.fields import Field
from pipelines.index.schema.takedowns import Takedown
from pipelines.index.store.conditions import Combination, Terms
from sync.batching import batched
from sync.control import hiding
from sync.control.pausing import request_job
from sync.model.codec import decode_place
from sync.store.takedowns import takedowns_of

MAX_COPIES = 500
MAX_REASON_LENGTH = 500
DIGESTS_PER_QUERY = 1000


@dataclass(frozen=True)
class Located:
    """A document, with the source that has it."""

    source: str
    own: SyncFields

    def __str__(self) -> str:
        return f"{self.source}:{decode_place(self.own).path}"


@dataclass(frozen=True)
class TakedownService:
    config: Config
    catalog: Catalog

    def find(self, target: str) -> Located:
        source, document = only_match(self.config, self.catalog, target)
        return Located(source, document.sync)

    def hide(self, items: list[Located], by: str, reason: str) -> int:
        """Return how many files that newly hides."""
        if len(reason := one_line(reason)) > MAX_REASON_LENGTH:
            raise UsageError(f"The reason can have at most {MAX_REASON_LENGTH} characters.")
        state, sources = self.catalog.writable_state(), {item.source for item in items}
        return sum(
            hiding.hide(state, name, self._index(name), [one.own for one in items if one.source == name], by, reason)
            for name in sources
        )

    def hide_copies(self, item: Located, by: str, reason: str) -> int:
        """Hide every copy, each by a take-down of its own, and return how many there were."""
        total = 0
        while files := self.hide(self.copies(item), by, reason or f"A copy of {item}"):
            total += files
        return total

    def copies(self, item: Located) -> list[Located]:
        """Return the first files, in any source, that are not hidden and have the same bytes as one in this item."""
        return list(islice(self._copies(item), MAX_COPIES))

    def count_unread(self) -> int:
        """Return how many files are waiting to be read. Until then, nobody can tell whether they are copies."""
        indexes = self.catalog.indexes(self.config.sources).values()
        return sum(index.statistics.count_files_by_status().get("pending", 0) for index in indexes)

    def all(self) -> list[tuple[str, Takedown]]:
        """Return each take-down with its source, newest first."""
        by_source = takedowns_of(self.catalog.state, list(self.config.sources))
        found = [(source, entry) for source, takedowns in by_source.items() for entry in takedowns.entries]
        return sorted(found, key=lambda one: one[1].at, reverse=True)

    def named(self, target: str) -> tuple[str, Takedown]:
        """Return the take-down of the file that a target names, or that has this id or this last known path."""
        takedowns = self.all()
        if listed := [one for one in takedowns if target in (one[1].id, f"{one[0]}:{one[1].path}")]:
            return listed[0]
        hidden = [one for one in matches(self.config, self.catalog, target) if one[1].sync.takedown]
        source, document = hidden[0] if len(hidden) == 1 else only_match(self.config, self.catalog, target)
        for name, entry in takedowns:
            if name == source and entry.is_of(document.id):
                return name, entry
        for name, entry in takedowns:
            if entry.id == document.sync.takedown:
                raise UsageError(f"{source}:{document.path} is hidden with {name}:{entry.path}. Unhide that.")
        raise UsageError(f"{source}:{document.path} is not hidden. `docferry hide --list` shows what is.")

    def unhide(self, source: str, takedown: Takedown) -> None:
        hiding.unhide(self.catalog.state, source, self._index(source), takedown.id)
        request_job(self.catalog.state, source)

    def _copies(self, item: Located) -> Iterator[Located]:
        within = Combination("any", [Terms(Field.REF, [item.own.ref]), Terms(Field.ANCESTORS, [item.own.ref])])
        indexes = self.catalog.indexes(self.config.sources)
        seen: set[tuple[str, str]] = set()
        for digests in batched(self._index(item.source).scan_digests(within), DIGESTS_PER_QUERY):
            shown = Combination("all", [Terms(Field.COPY_OF, digests), Combination("none", [hiding.IS_HIDDEN])])
            for name, index in indexes.items():
                for own in index.scan(shown):
                    if (name, own.ref) not in seen:
                        seen.add((name, own.ref))
                        yield Located(name, own)

    def _index(self, source: str) -> SourceIndex:
        return self.catalog.serving(source)
