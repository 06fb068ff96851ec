"""Remembers which rules a source's documents follow, so that a change can be applied without the source."""

import hashlib

from pydantic import BaseModel

from connectors import Item
from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import Conflict, State
from sync.errors import SyncError
from sync.model.placement import EffectiveAcl, Placement
from sync.source import SourceSpec


class _Record(BaseModel, frozen=True):
    rules: str | None = None
    """A digest of the patterns and `readers`. None if that is unknown, as when applying them broke off."""
    has_fixed_readers: bool = False
    has_readers_to_add: bool = False
    """`readers` has gained some, who are added only after the next listing has succeeded or failed."""
    withdrawn: bool = False
    connector: str | None = None
    """A digest of the connector's scope, if every document is known to have come from it."""


class AppliedRules:
    """Compares the rules that were last applied with today's settings. Writing needs the reconcile's lease."""

    def __init__(self, spec: SourceSpec, state: State) -> None:
        self._state = state
        self._stored = state.get(SourceRecord.RULES.key(spec.name), _Record)
        self._record = self._stored.value or _Record()
        self._rules, self._readers = spec.settings.rules(), spec.settings.readers
        self._rules_digest, self._connector_digest = _digest(spec.rules_scope), _digest(spec.connector.scope)

    @property
    def match_settings(self) -> bool:
        return self._record.rules == self._rules_digest

    @property
    def were_replaced(self) -> bool:
        """Whether a job has applied other rules in full."""
        return self._record.rules is not None and not self.match_settings

    @property
    def withdrawn(self) -> bool:
        """Whether the documents have lost their readers to a long outage."""
        return self._record.withdrawn

    @property
    def can_add_readers(self) -> bool:
        """False if the new readers may be meant for a new `path` or account, and the documents are of the old one."""
        return self._record.has_readers_to_add and self._record.connector == self._connector_digest

    def place(self, item: Item, before: Placement, *, add_readers: bool) -> Placement | None:
        """Return a stored document's placement under today's rules, or None if they leave it out."""
        if self._rules.excluded_by(before.path, item.is_folder, before.alias):
            return None
        may_be_a_key = not item.is_folder and self._rules.is_reincluded(before.path, alias=before.alias)
        audience = self._audience(item, before, add_readers)
        return before.model_copy(
            update={"audience": audience, "withdrawn": self.withdrawn, "may_be_a_key": may_be_a_key}
        )

    def _audience(self, item: Item, before: Placement, add_readers: bool) -> EffectiveAcl:
        if self._readers is None:  # Only the source can tell who takes the place of fixed readers.
            return EffectiveAcl() if self._record.has_fixed_readers or item.access is None else before.audience
        fixed = EffectiveAcl(readers=frozenset() if before.shut else self._readers)
        return fixed if add_readers else fixed.within(before.audience)

    def begin_change(self, *, withdrawn: bool) -> None:
        """Call before placing stored documents anew. If that breaks off, the next job repeats it."""
        has_fixed_readers = self._record.has_fixed_readers or self._readers is not None
        self._save(rules=None, has_fixed_readers=has_fixed_readers, withdrawn=withdrawn)

    def finish_change(self, *, added_readers: bool) -> None:
        is_fixed = self._readers is not None
        self._save(
            rules=self._rules_digest, has_fixed_readers=is_fixed, has_readers_to_add=is_fixed and not added_readers
        )

    def begin_listed_writes(self) -> None:
        """Call before writing what the source has just reported."""
        is_same = self._record.connector == self._connector_digest
        self._save(withdrawn=False, connector=self._connector_digest if is_same else None)

    def finish_listed_writes(self) -> None:
        self._save(withdrawn=False, has_readers_to_add=False, connector=self._connector_digest)

    def _save(self, **changes: object) -> None:
        if (record := self._record.model_copy(update=changes)) != self._record:
            try:
                self._stored, self._record = self._state.replace(self._stored, record), record
            except Conflict:
                raise SyncError(
                    "Another job applied `include`, `exclude` or `readers` to this source at the same time. "
                    "Run the sync again."
                ) from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
