"""Keeps a job from bringing back the records of a source that has been removed since the job began."""

from pipelines.index import Catalog
from pipelines.index.store.state import Record, State, T
from sync.errors import SourceRemoved


class SourceState(State):
    """Creates a record only while the source has an index. An update needs no check: it fails on a deleted record."""

    def __init__(self, catalog: Catalog, source: str) -> None:
        super().__init__(catalog.cluster, catalog.state.index)
        self._catalog, self._source = catalog, source

    def replace(self, record: Record[T], value: T | None) -> Record[T]:
        if record.revision:
            return super().replace(record, value)
        if self._catalog.index(self._source):
            created = super().replace(record, value)
            # `remove` deletes the index before the records, so if that is still there, it has yet to delete this one.
            if self._catalog.index(self._source):
                return created
            self.delete(record.key)
        raise SourceRemoved
