"""How far into its change feed a source's index has got."""

import hashlib

from pipelines.index import SourceIndex
from pipelines.index.cluster import Json
from pipelines.index.store.state import Conflict, State
from sync.errors import SyncError
from sync.source import SourceSpec


class Cursor:
    """It belongs to one concrete index and one scope. With any other it has no position: the job is a full one."""

    def __init__(self, origin: SourceSpec, index: SourceIndex | None, state: State) -> None:
        self._state = state
        scope = hashlib.sha256(origin.scope.encode()).hexdigest()
        self._owner = {"index": index.info.id if index else None, "scope": scope}
        self._record = state.get(_key(origin.name))
        saved = self._record.value or {}
        self.position: str | None = saved["position"] if self._owner.items() <= saved.items() else None
        self.settled: bool = saved.get("settled", True)
        """The index holds nothing from beyond the position."""
        self.had_other_scope = saved.get("scope", scope) != scope

    def save(self, position: str | None, *, settled: bool) -> None:
        self._write(self._owner | {"position": position, "settled": settled})

    def rewind(self) -> None:
        """Make the next job a full one, whichever scope it has."""
        self.position = None
        if saved := self._record.value:
            self._write(saved | {"position": None})

    def _write(self, value: Json) -> None:
        if value == self._record.value:
            return
        try:
            self._record = self._state.replace(self._record, value)
        except Conflict:
            raise SyncError("Another job has moved this source's cursor. Run again.") from None

    def discard(self) -> None:
        self._state.delete(self._record.key)


def hand_over(state: State, source: str, old: SourceIndex, new: SourceIndex) -> None:
    """To an index that has been made equal to the cursor's own. The caller holds the source's leases."""
    record = state.get(_key(source))
    if record.value and record.value["index"] == old.info.id:
        state.replace(record, record.value | {"index": new.info.id})


def _key(source: str) -> str:
    return f"cursor:{source}"
