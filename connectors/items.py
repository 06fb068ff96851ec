"""The facts that a connector reports."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, BeforeValidator, WrapSerializer

TOP = ""
"""Stands for the top of the source, in place of a folder's ref."""

T = TypeVar("T")


def _serialize_sorted(members: frozenset[Any], serialize: Any) -> Any:
    return sorted(serialize(members))


OrderedSet = Annotated[frozenset[T], WrapSerializer(_serialize_sorted, when_used="json")]
"""A frozen set that is sorted in JSON, so that equal sets are stored as equal text."""


def _escape_surrogates(value: object) -> object:
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) and not value.isascii() else value


Text = Annotated[str, BeforeValidator(_escape_surrogates)]
"""A string that people have typed. Half of a surrogate pair, which JSON can carry and UTF-8 cannot, is escaped."""


@dataclass(frozen=True)
class Barrier:
    """The reason why a file cannot be read, or a folder cannot be listed."""

    status: Literal["restricted", "unsupported", "too_large", "failed", "skipped"]
    reason: str


class Access(BaseModel, frozen=True):
    """The readers of an item, as principals such as `user:<email>`. `connectors.principals` builds them."""

    grants: OrderedSet[str] = frozenset()
    expiring: OrderedSet[tuple[str, AwareDatetime]] = frozenset()
    """Grants that expire, each with the time when it does."""
    denies: OrderedSet[str] = frozenset()
    """Principals who may not read it, whatever is granted to them."""
    inherits: bool = False
    """Whether its folder's readers may read it too."""


class Item(BaseModel, frozen=True):
    """A file or a folder as it is now. Most connectors need only the first two groups of fields."""

    id: str
    name: Text
    is_folder: bool = False
    parent: Text | None = None
    """The `ref` of the folder that holds it."""
    locator: str
    """All that the connector needs to read this file or scan this folder. It is stored, so it must hold no secret."""
    version: str = ""
    """A text that changes with a file's bytes.

    A new file with the version of one that has gone is taken for a move. Unless `hash` or `identity` proves that, it is
    downloaded to make sure. A folder's version changes with its sharing, where `recheck` needs that.
    """
    access: Access | None = None
    """Who may read it. None means that this is unknown, so nobody finds it."""

    url: str | None = None
    """The address at which a person opens it.

    `{path}` stands for its path, percent-encoded, and `{path:2}` for that without its first two folders.
    """
    mime_type: str | None = None
    size: int | None = None
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    created_by: Text | None = None
    updated_by: Text | None = None

    hash: str | None = None
    """A real hash of the bytes, prefixed with its algorithm, so that a copy needs no download."""
    stamp: str = ""
    """A text that changes whenever the bytes may have changed, for sources whose `version` can miss an edit."""
    identity: str = ""
    """A text that stays through renames and edits, such as an inode. Set it only if `id` does not stay."""
    identity_is_reused: bool = False
    """Whether a later item may get this `identity`, so that it counts only in the job that first misses this one."""
    exported: bool = False
    """Whether it has no bytes of its own, so that `read` gives an export, which `size` and `name` do not describe."""
    barrier: Barrier | None = None
    """Why it cannot be read or listed, if that is known already."""
    may_copy: bool = True
    """False if the source lets some of its readers view it, but not copy or download it. Its text is then not shown."""
    closed: str | None = None
    """Why nobody may find it just now, not even the source's fixed `readers`. Its stored text is kept."""
    memo: str = ""
    """Whatever the connector wants back with this item in `crawl` or `recheck`. It must hold no secret."""

    address: Text | None = None
    """The provider's own spelling of the path. Set it only if the feed reports deletions by path."""
    alias: str | None = None
    """A second name for a folder, by which `include` and `exclude` match it and all below it too."""
    log: str = ""
    """The change log that covers the item, in a source that has several."""
    fallback: str | None = TOP
    """The ref of the folder to put it in if its parent is not in the source. With None, it is then left out."""
    standalone: bool = False
    """Whether it can stay in the source after it has left its folder or its log, as a file shared singly can."""
    is_own: bool = False
    """Whether the account owns it, so that it stays when somebody else's folder around it goes."""
    recheck: Literal["never", "with_ancestors", "always"] = "never"
    """When to ask for `access` again, though the feed has not mentioned this item."""

    @classmethod
    def skipped(cls, reason: str, *, id: str, **fields: Any) -> Self:
        """Return the record of a file that is not to be indexed. It keeps a `memo`, and the reason for `explain`.

        It is stored as a folder is, so that no search shows it. Its id is its own, so that the file gets deleted.
        """
        return cls(id=cls.skipped_id(id), is_folder=True, barrier=Barrier("skipped", reason), **fields)

    @staticmethod
    def skipped_id(file_id: str) -> str:
        return f"skipped:{file_id}"

    @property
    def ref(self) -> str:
        """The name by which its children's `parent` and a `Gone` refer to it."""
        return self.address or self.id

    @property
    def size_to_fetch(self) -> int | None:
        """How many bytes `read` will give, if that is known."""
        return None if self.exported else self.size


@dataclass(frozen=True)
class Gone:
    """Reports that the item with this `ref` has left the source, with all below it that is not reported again."""

    ref: str
    log: str | None = None
    """Set this if the item is known only to have left this log. If another log covers it, it stays."""


@dataclass(frozen=True)
class Unknown:
    """Reports that a scan could not check the item with this `ref`. It stays as it is stored, with all below it."""

    ref: str


@dataclass(frozen=True)
class Expired:
    """Reports that one of several change feeds cannot go on. `top` is the folder that its `log` covers.

    In `changes`, take the feed's new position first. That folder then gets scanned, and the other feeds go on. In a
    scan, this discards what you have yielded of that log, and you must list it again.
    """

    top: Item


@dataclass(frozen=True)
class Lost:
    """Reports that a part which the settings name is missing. The scan goes on, and its deletions are held."""

    message: str


class Notice(str):
    """A warning for the operator, from a check or a listing. It stops nothing.

    The status shows only the latest job's warnings, so a connector repeats one for as long as it applies.
    """


@dataclass(frozen=True)
class Checkpoint:
    """The last event of a listing, which proves that it is complete. Later changes are read from `cursor`."""

    cursor: str = ""


Event = Item | Gone | Unknown | Expired | Lost | Notice | Checkpoint


@dataclass(frozen=True)
class Person:
    """What a provider's directory knows about one person."""

    principals: OrderedSet[str] = frozenset()
    suspended: bool = False
    lacks: OrderedSet[str] = frozenset()
    """Principals that their address suggests but that they do not hold, such as its domain."""
