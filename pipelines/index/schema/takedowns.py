"""The record of the files and folders that an operator has hidden in one source."""

import secrets
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

import pydantic
from pydantic import BaseModel

from pipelines.index.raw import Json
from pipelines.index.schema.document import document_id
from pipelines.index.schema.fields import Field


class Target(BaseModel, frozen=True):
    """A hidden item as it was last seen, with the facts by which it is known again after a move."""

    id: str
    ref: str
    is_folder: bool
    identity: str
    version: str
    identity_is_reused: bool = False
    is_gone: bool = False

    def is_same_item(self, other: "Target") -> bool:
        """Where an item has a sure identity, its id is only its path, which another may have taken."""
        if (self.identity and self.identity == other.identity) or (self.version and self.version == other.version):
            return True
        return self.id == other.id and (not self.identity or self.identity_is_reused)


class Takedown(BaseModel, frozen=True):
    id: str = pydantic.Field(default_factory=lambda: secrets.token_hex(6))
    path: str
    """Where it was last seen."""
    by: str
    reason: str
    at: datetime
    targets: tuple[Target, ...]
    """There are several once a file has moved away, and another has taken its place, or has left a folder."""
    sketch: str = ""
    digest: str | None = None
    """With `sketch`, a fingerprint by which a file is known again if it is saved as a new one under a new name."""
    missed_at: datetime | None = None
    """When a job last found that one of its files had gone, and could not tell where to."""

    def is_of(self, item_id: str) -> bool:
        """Whether the operator hid this item itself. A folder's further targets have only been in it."""
        return any(one.id == item_id for one in (self.targets[:1] if self.targets[0].is_folder else self.targets))


class Takedowns(BaseModel, frozen=True):
    entries: tuple[Takedown, ...] = ()
    is_settled: bool = True
    """False from a change until a job has checked every document against it."""

    def with_id(self, takedown_id: str | None) -> Takedown | None:
        return self._by_id.get(takedown_id or "")

    def covering(self, item_id: str, ancestors: Iterable[str]) -> str | None:
        """Return the id of a take-down of this item, or of a folder above it."""
        return self._by_item.get(item_id) or next(filter(None, map(self._by_folder.get, ancestors)), None)

    def to_json(self) -> Json:
        """Match the documents that these cover."""
        items, below = {"terms": {"_id": list(map(document_id, self._by_item))}}, list(self._by_folder)
        return {"bool": {"should": [items, {"terms": {Field.ANCESTORS: below}}]}}

    @cached_property
    def _by_id(self) -> dict[str, Takedown]:
        return {entry.id: entry for entry in self.entries}

    @cached_property
    def _by_item(self) -> dict[str, str]:
        return {target.id: entry.id for entry in self.entries for target in entry.targets}

    @cached_property
    def _by_folder(self) -> dict[str, str]:
        return {target.ref: entry.id for entry in self.entries for target in entry.targets if target.is_folder}
