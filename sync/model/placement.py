"""Derives an item's path and readers from the folders above it, and from the source's rules."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel

from connectors import Access, Item
from connectors.items import OrderedSet
from connectors.principals import ANYONE
from pipelines.depth import MAX_DEPTH, depth_of
from sync.model.rules import Rules


@lru_cache(16)
def _interned(principals: frozenset[str]) -> frozenset[str]:
    """Return a shared copy, since a folder's files have equal readers and a set of thousands takes a megabyte."""
    return principals


Principals = Annotated[OrderedSet[str], AfterValidator(_interned)]


class EffectiveAcl(BaseModel, frozen=True):
    """Who may read an item, with inherited and expiring grants worked out."""

    readers: Principals = frozenset()
    denied: Principals = frozenset()
    until: datetime | None = None
    """When the first of the readers' expiring grants ends."""

    def exceeds(self, other: "EffectiveAcl") -> bool:
        """Whether someone might be let in by this list and not by the other."""
        return bool(self.readers - other.readers or (self.readers and other.denied - self.denied))

    def within(self, other: "EffectiveAcl") -> "EffectiveAcl":
        """Return the list of those who are sure to be let in by both."""
        readers = self.readers if ANYONE in other.readers else self.readers & other.readers
        readers = other.readers if ANYONE in self.readers else readers
        return EffectiveAcl(readers=readers, denied=self.denied | other.denied, until=self.until)


class Placement(BaseModel, frozen=True):
    """Where an item is and who may read it. The names of these fields are part of the stored format."""

    path: str = ""
    alias: str | None = None
    """The path as it reads with each folder's alias, if any has one."""
    ancestors: tuple[str, ...] = ()
    audience: EffectiveAcl = EffectiveAcl()
    held_at: datetime | None = None
    """Since when its deletion has been waiting for approval, if it has left the source."""
    shut: bool = False
    """It is closed to us, or is below a folder that we cannot list, so who may read it now is unknown."""
    withdrawn: bool = False
    """Its source has been failing for longer than `max_outage`, so its readers can no longer be trusted."""
    may_be_a_key: bool = False
    """An exception in the rules names it, so it is indexed even if it is a private key."""


@dataclass(frozen=True)
class Placer:
    """Places items under one source's settings."""

    rules: Rules | None = None
    fixed_readers: frozenset[str] | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    def place(self, item: Item, folder_ref: str | None = None, folder: Placement | None = None) -> Placement | None:
        """Return an item's placement in a folder or at the top, or None if it is too deep or a rule excludes it."""
        folder = folder or Placement()
        path = f"{folder.path}/{item.name}"
        alias = f"{folder.alias or folder.path}/{item.alias or item.name}" if folder.alias or item.alias else None
        if depth_of(path) > MAX_DEPTH or (self.rules and not self.rules.admit(path, item.is_folder, alias)):
            return None
        shut = folder.shut or item.closed is not None or (item.is_folder and item.barrier is not None)
        # A parent that we cannot see counts too: it may appear, and must then find its children.
        above = dict.fromkeys(ref for ref in (*folder.ancestors, folder_ref, item.parent) if ref)
        access = item.access if self.fixed_readers is None else Access(grants=self.fixed_readers)
        inherited = folder.audience if folder_ref == item.parent else EffectiveAcl()
        audience = self._audience(access, inherited) if access and not shut else EffectiveAcl()
        may_be_a_key = bool(self.rules and not item.is_folder and self.rules.is_reincluded(path, alias=alias))
        return Placement(
            path=path, alias=alias, ancestors=tuple(above), audience=audience, shut=shut, may_be_a_key=may_be_a_key
        )

    def _audience(self, access: Access, folder: EffectiveAcl) -> EffectiveAcl:
        inherited = folder if access.inherits else EffectiveAcl()
        running = [(reader, end) for reader, end in access.expiring if end > self.now]
        return EffectiveAcl(
            readers=inherited.readers.union(map(str.lower, access.grants), (reader.lower() for reader, _ in running)),
            denied=inherited.denied.union(map(str.lower, access.denies)),
            until=min(filter(None, [inherited.until, *(end for _, end in running)]), default=None),
        )


def has_same_inheritance(a: Item, b: Item) -> bool:
    """Whether two versions of a folder give their children the same, as when only its time has changed."""
    facts = ("ref", "name", "alias", "parent", "fallback", "access", "barrier", "version")
    return all(getattr(a, fact) == getattr(b, fact) for fact in facts)
