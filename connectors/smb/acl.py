"""Reads who has one right on a file or folder from its Windows security descriptor."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from smbprotocol.security_descriptor import AceFlags, AceType, SMB2CreateSDBuffer

from connectors.principals import SID

READ, TRAVERSE = 0x1, 0x20
GENERIC_RIGHTS = {READ: 0x9000_0000, TRAVERSE: 0x3000_0000}  # All with read, and all with execute.
EVERYONE, OWNER_RIGHTS, UNIX_IDS = SID.of("s-1-1-0"), SID.of("s-1-3-4"), SID.of("s-1-22-")
ALLOWING_TYPES = {0x0, 0x5, 0x9, 0xB}  # Plain, for an object, with a condition, and with both.


class Entry(NamedTuple):
    sid: str | None
    """None if it has a condition, which only the server can evaluate."""
    allows: bool


@dataclass(frozen=True)
class WindowsAcl:
    """The entries for one right. The first that names one of a person's SIDs decides."""

    entries: tuple[Entry, ...]
    is_from_unix: bool = False
    """Samba has made it up from Unix permissions, under which each folder above a file must be open too."""


@lru_cache(4096)
def acl_of(descriptor: bytes, right: int) -> WindowsAcl:
    parsed = SMB2CreateSDBuffer()
    parsed.unpack(descriptor)
    # Having no list admits everyone, whereas an empty list admits nobody.
    if not parsed["offset_dacl"].get_value() or (dacl := parsed.get_dacl()) is None:
        return WindowsAcl((Entry(EVERYONE, True),))
    aces, owner = dacl["aces"].get_value(), _principal(parsed.get_owner() or "")
    entries = (one._replace(sid=owner) if one.sid == OWNER_RIGHTS else one for one in _entries(aces, right))
    return WindowsAcl(tuple(entries), any(map(_is_from_unix, aces)))


def _entries(aces: list[Any], right: int) -> Iterator[Entry]:
    for ace in aces:
        raw = ace if isinstance(ace, bytes) else ace.pack()  # The library leaves the rarer types unparsed.
        kind, flags, mask = raw[0], raw[1], int.from_bytes(raw[4:8], "little")
        allows = kind in ALLOWING_TYPES
        if mask & (right if allows else right | GENERIC_RIGHTS[right]) and not flags & AceFlags.INHERIT_ONLY_ACE:
            is_plain = kind in (AceType.ACCESS_ALLOWED_ACE_TYPE, AceType.ACCESS_DENIED_ACE_TYPE)
            yield Entry(_principal(ace["sid"].get_value()) if is_plain else None, allows)


def _is_from_unix(ace: Any) -> bool:
    """Samba names Unix's users and groups in a range of their own, and shows a mode of 0 as an empty grant."""
    if isinstance(ace, bytes):
        return False
    return _principal(ace["sid"].get_value()).startswith(UNIX_IDS) or not ace["mask"].get_value()


def _principal(sid: object) -> str:
    return SID.of(str(sid).lower())
