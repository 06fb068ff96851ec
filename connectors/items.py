"""The facts that a connector reports."""

from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime, BaseModel


@dataclass(frozen=True)
class Barrier:
    """Why a file's bytes, or a folder's children, cannot be had."""

    status: Literal["restricted", "unsupported", "too_large", "failed"]
    reason: str


class Item(BaseModel, frozen=True):
    """A file or a folder as it is now."""

    id: str
    name: str
    is_folder: bool = False
    locator: str
    """All that the connector needs to read this file or scan this folder. It is stored, so it holds no secret."""

    parent: str | None = None
    """The `ref` of the folder that holds it. An item whose parent the source never shows sits at the top."""
    address: str | None = None
    """The provider's own spelling of the path, only where it reports deletions by path."""
    log: str = ""
    """Which of the source's change logs covers the item, where there are several."""

    version: str = ""
    """Changes with the bytes. Two files with one version have the same bytes, which is how a move is recognised."""
    stamp: str = ""
    """Changes whenever the bytes may have, for sources whose version can miss an edit."""
    hash: str | None = None
    """A true hash of the bytes, with its algorithm, so that a copy needs no download."""
    barrier: Barrier | None = None
    exported: bool = False
    """It has no bytes of its own: `read` gives a rendering, which neither `size` nor the name describes."""

    grants: tuple[str, ...] | None = None
    """Who may read it, beside those it inherits. None is unknown, which means nobody."""
    inherits: bool = False

    url: str | None = None
    """Where a person opens it. `{path}` stands for its path, percent-encoded."""
    mime_type: str | None = None
    size: int | None = None
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    created_by: str | None = None
    updated_by: str | None = None

    @property
    def ref(self) -> str:
        """What its children and its tombstone call it."""
        return self.address or self.id


@dataclass(frozen=True)
class Gone:
    """The item with this `ref` has left the source, with everything below it that is not reported again."""

    ref: str
    log: str | None = None
    """Set when it is known only to have left this log. An item that lives in another log stays."""


@dataclass(frozen=True)
class Checkpoint:
    """Ends a listing, and so proves it complete. The changes after it are read from `cursor`."""

    cursor: str = ""
