"""The facts that a connector reports."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, BeforeValidator, WrapSerializer

TOP = ""
"""In place of a folder's ref: the top of the source."""

T = TypeVar("T")


def _serialize_sorted(members: frozenset[Any], serialize: Any) -> Any:
    return sorted(serialize(members))


OrderedSet = Annotated[frozenset[T], WrapSerializer(_serialize_sorted, when_used="json")]
"""Equal sets are stored as equal text."""


def _escape_surrogates(value: object) -> object:
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) and not value.isascii() else value


Text = Annotated[str, BeforeValidator(_escape_surrogates)]
"""What people have typed. JSON can carry half of a surrogate pair, which is spelt out, since UTF-8 cannot."""


@dataclass(frozen=True)
class Barrier:
    """Why a file's bytes, or a folder's children, cannot be had."""

    status: Literal["restricted", "unsupported", "too_large", "failed"]
    reason: str


class Access(BaseModel, frozen=True):
    """Who may read an item, as `user:<email>`, `group:<id>`, `domain:<name>`, `uid:<n>`, `gid:<n>` or `anyone`."""

    grants: OrderedSet[str] = frozenset()
    expiring: OrderedSet[tuple[str, AwareDatetime]] = frozenset()
    """Grants that end by themselves, each with its end."""
    denies: OrderedSet[str] = frozenset()
    """Those who are shut out whatever grants them access."""
    inherits: bool = False
    """Its folder's readers may read it too."""


class Item(BaseModel, frozen=True):
    """A file or a folder as it is now. Most connectors need only the first two groups of fields."""

    id: str
    name: Text
    is_folder: bool = False
    parent: Text | None = None
    """The `ref` of the folder that holds it."""
    locator: str
    """All that the connector needs to read this file or scan this folder. It is stored, so it holds no secret."""
    version: str = ""
    """Changes with a file's bytes. Two files with one version have the same bytes, which is how a move is recognised.

    A folder's changes with its sharing, where `recheck` needs that.
    """
    access: Access | None = None
    """None is unknown, which means nobody."""

    url: str | None = None
    """Where a person opens it. `{path}` stands for its path, percent-encoded."""
    mime_type: str | None = None
    size: int | None = None
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    created_by: Text | None = None
    updated_by: Text | None = None

    hash: str | None = None
    """A true hash of the bytes, with its algorithm, so that a copy needs no download."""
    stamp: str = ""
    """Changes whenever the bytes may have, for sources whose version can miss an edit."""
    exported: bool = False
    """It has no bytes of its own: `read` gives a rendering, which neither `size` nor the name describes."""
    barrier: Barrier | None = None

    address: Text | None = None
    """The provider's own spelling of the path, only where its feed reports deletions by path."""
    alias: str | None = None
    """A second name for a folder, by which `include` and `exclude` match it and all below it too."""
    log: str = ""
    """Which of the source's change logs covers the item, where there are several."""
    fallback: str | None = TOP
    """Where it hangs if its parent is not in the source. None: it is in the source only through its parent."""
    standalone: bool = False
    """It can stay in the source when the folder that holds it, or the log that covers it, loses it."""
    is_own: bool = False
    """It is the account's own, so it stays when somebody else's folder around it goes."""
    recheck: Literal["never", "with_ancestors", "always"] = "never"
    """When `access` may be out of date though the feed has said nothing of this item."""

    @property
    def ref(self) -> str:
        """What its children and its tombstone call it."""
        return self.address or self.id

    @property
    def size_to_fetch(self) -> int | None:
        return None if self.exported else self.size


@dataclass(frozen=True)
class Gone:
    """The item with this `ref` has left the source, with everything below it that is not reported again."""

    ref: str
    log: str | None = None
    """Set when it is known only to have left this log. An item that lives in another log stays."""


@dataclass(frozen=True)
class Lost:
    """A part that the settings name cannot be found, so the scan goes on without it. That proves no deletion."""

    message: str


class Notice(str):
    """A warning for the operator, from a check or a listing. It stops nothing, but may not be what they meant.

    The status shows those of the latest job, so a connector repeats one for as long as it holds.
    """


@dataclass(frozen=True)
class Checkpoint:
    """Ends a listing, and so proves it complete. The changes after it are read from `cursor`."""

    cursor: str = ""


Event = Item | Gone | Lost | Notice | Checkpoint


@dataclass(frozen=True)
class Person:
    """What a provider's directory knows of someone."""

    principals: OrderedSet[str] = frozenset()
    suspended: bool = False
    lacks: OrderedSet[str] = frozenset()
    """What their address suggests, but the directory denies."""
