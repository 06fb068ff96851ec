"""The position in a source's change feed up to which its index is right."""

import hashlib

from pydantic import BaseModel

from pipelines.index import SourceIndex
from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import Conflict, State
from sync.errors import SyncError


class _Saved(BaseModel, frozen=True):
    index: str | None
    scope: str
    position: str | None
    settled: bool = True


class Cursor:
    """A saved position belongs to one index and one scope. With any other there is none, and the job is a full one."""

    def __init__(self, state: State, source: str, scope: str, index: SourceIndex | None) -> None:
        self._state = state
        self._index, self._scope = index.info.id if index else None, hashlib.sha256(scope.encode()).hexdigest()
        self._record = state.get(SourceRecord.CURSOR.key(source), _Saved)
        saved = self._record.value or _Saved(index=self._index, scope=self._scope, position=None)
        self.had_other_scope = saved.scope != self._scope
        self.position = saved.position if saved.index == self._index and not self.had_other_scope else None
        self.settled = saved.settled
        """False if a job broke off, so that the index may hold some of the changes that follow the position."""

    def save(self, position: str | None, *, settled: bool) -> None:
        self._write(_Saved(index=self._index, scope=self._scope, position=position, settled=settled))

    def rewind(self) -> None:
        """Make the next job a full one, whichever scope it has."""
        self.position = None
        if saved := self._record.value:
            self._write(saved.model_copy(update={"position": None}))

    def discard(self) -> None:
        """Delete the record, even if another job has written it since."""
        self._state.delete(self._record.key)

    def _write(self, value: _Saved) -> None:
        if value == self._record.value:
            return
        try:
            self._record = self._state.replace(self._record, value)
        except Conflict:
            raise SyncError("Another job synced this source at the same time. Run the sync again.") from None


def hand_over_cursor(state: State, source: str, old: SourceIndex, new: SourceIndex) -> None:
    """Move the cursor to an index that has been made equal to its own. The caller holds the source's leases."""
    record = state.get(SourceRecord.CURSOR.key(source), _Saved)
    if record.value and record.value.index == old.info.id != new.info.id:
        state.replace(record, record.value.model_copy(update={"index": new.info.id}))


def rewind_cursor(state: State, source: str) -> None:
    """Make the source's next job a full one. The caller holds the source's leases."""
    Cursor(state, source, scope="", index=None).rewind()
