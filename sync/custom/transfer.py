"""Exports a custom source as records, and imports them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from pipelines.index import SourceIndex
from pipelines.index.store.conditions import Combination
from pipelines.index.store.identities import ExternalIdentity
from sync.batching import batches_by_size
from sync.control.hiding import add_takedowns
from sync.custom.filters import parse_sort
from sync.custom.identities import InvalidIdentity, check_identity, check_limits
from sync.custom.json_file import Entry
from sync.custom.records import InvalidRecord, parse_record, parse_takedown
from sync.custom.store import CustomStore
from sync.model.pushed import Pushed
from sync.progress import Progress
from sync.store.loader import load_in_batches


def is_synced(index: SourceIndex) -> bool:
    """Whether an index holds files, none of which was pushed."""
    index.refresh()
    pushed = index.page_of_pushed(Combination("all", []), parse_sort([]), size=1, start=0, after=None)
    return not pushed.total and bool(index.statistics.count_files())


def pushed_documents(index: SourceIndex) -> Iterator[Pushed]:
    """Yield every document that a script has pushed to this index."""
    index.refresh()
    for batch in load_in_batches(index, index.scan(), with_body=False):
        yield from (stored.document.pushed for stored in batch.values() if stored.document.pushed)


@dataclass
class Importer:
    """Writes a file's records to a custom source in their order. One that is refused does not stop the others."""

    store: CustomStore
    on_refusal: Callable[[str, str], None]
    """Is given the record's place in the file, and the reason."""
    counts: Counter[str] = field(default_factory=Counter)
    """How many `documents` and `identities` were written, and how many records were `refused`."""

    def run(self, entries: Iterable[Entry], progress: Progress) -> None:
        progress.begin("importing")
        for batch in batches_by_size(self._parsed(entries), lambda one: _size(one[1])):
            self._write_identities([(place, one) for place, one in batch if isinstance(one, ExternalIdentity)])
            self._write_documents([(place, one) for place, one in batch if isinstance(one, Pushed)])
            progress.advance(len(batch))

    def _parsed(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Pushed | ExternalIdentity]]:
        for entry in entries:
            try:
                if entry.problem:
                    raise InvalidRecord(entry.problem)
                record = parse_record(entry.value, self.store.extractor.settings.max_text_size)
                if isinstance(record, Pushed) and (
                    takedown := parse_takedown(cast(dict[str, object], entry.value), record.id)
                ):
                    add_takedowns(self.store.catalog().state, self.store.name, [takedown])
                yield entry.place, record
            except InvalidRecord as error:
                self._refuse(entry.place, str(error))

    def _write_documents(self, documents: list[tuple[str, Pushed]]) -> None:
        results = self.store.write([pushed for _, pushed in documents]) if documents else []
        for (place, _), result in zip(documents, results, strict=True):
            if result.errors:
                self._refuse(place, " ".join(result.errors))
            else:
                self.counts["documents"] += 1

    def _write_identities(self, identities: list[tuple[str, ExternalIdentity]]) -> None:
        stored, source = self.store.catalog().identities, self.store.name
        waiting: list[tuple[ExternalIdentity, set[str]]] = []
        for place, identity in identities:
            try:
                names = check_identity(identity)
                if any(names & others for _, others in waiting):  # A person's limit counts only what is stored.
                    stored.put(source, waiting)
                    waiting = []
                check_limits(stored, source, identity, names)
            except InvalidIdentity as error:
                self._refuse(place, str(error))
            else:
                waiting.append((identity, names))
                self.counts["identities"] += 1
        stored.put(source, waiting)

    def _refuse(self, place: str, reason: str) -> None:
        self.counts["refused"] += 1
        self.on_refusal(place, reason)


def _size(record: Pushed | ExternalIdentity) -> int:
    return record.size() if isinstance(record, Pushed) else len(repr(record))


def describe_counts(counts: Counter[str]) -> str:
    documents, identities = counts["documents"], counts["identities"]
    return (
        f"{documents:,} {'document' if documents == 1 else 'documents'} "
        f"and {identities:,} external {'identity' if identities == 1 else 'identities'}"
    )
