"""How far into its change feed a source's index has got."""

import hashlib

from pipelines.index.state import Conflict
from sync.errors import SyncError
from sync.source import Source


class Cursor:
    """It belongs to one concrete index and one scope. With any other it has no position: the job is a full one."""

    def __init__(self, source: Source) -> None:
        self._state = source.state
        self._owner = {
            "index": source.index.concrete.uuid,
            "scope": hashlib.sha256(source.scope.encode()).hexdigest(),
        }
        self._record = source.state.get(f"cursor:{source.name}")
        saved = self._record.value or {}
        self.position: str | None = saved["position"] if self._owner.items() <= saved.items() else None
        self.settled: bool = saved.get("settled", True)
        """The index holds nothing from beyond the position."""

    def save(self, position: str | None, *, settled: bool) -> None:
        value = self._owner | {"position": position, "settled": settled}
        if value == self._record.value:
            return
        try:
            self._record = self._state.replace(self._record, value)
        except Conflict:
            raise SyncError("Another job has moved this source's cursor. Run again.") from None
