"""Works out from a security descriptor who has one right on a file or folder."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from connectors.principals import SID, UNIX_GROUP_SID, UNIX_USER_SID
from connectors.smb.descriptor import Ace, Descriptor, parse

READ, TRAVERSE = 0x1, 0x20
GENERIC_RIGHTS = {READ: 0x9000_0000, TRAVERSE: 0x3000_0000}  # All with read, and all with execute.
EVERYONE, OWNER_RIGHTS = SID.of("s-1-1-0"), SID.of("s-1-3-4")


class Entry(NamedTuple):
    sid: str | None
    """None if only the server can tell whom it applies to."""
    allows: bool


@dataclass(frozen=True)
class WindowsAcl:
    """The entries for one right. The first that names one of a person's SIDs decides."""

    entries: tuple[Entry, ...]
    is_from_unix: bool = False
    """Samba has made it up from Unix permissions, under which each folder above a file must be open too."""
    may_deny_too_many: bool = False
    """It is read as Unix permissions, but may be a Windows list, in which a grant of other rights denies nothing."""


@lru_cache(4096)
def acl_of(data: bytes, right: int) -> WindowsAcl:
    try:
        descriptor = parse(data)
    except struct.error:
        return WindowsAcl((Entry(None, True),), is_from_unix=True)
    if (aces := descriptor.aces) is None:
        return WindowsAcl((Entry(EVERYONE, True),))
    if _is_from_unix(descriptor, aces):
        entries, usual = _in_unix_order(descriptor, aces, right), (descriptor.owner, descriptor.group, EVERYONE)
        is_in_doubt = any(
            ace.rights and Entry(ace.sid, False) in entries for ace in aces if ace.allows and ace.sid not in usual
        )
        return WindowsAcl(entries, is_from_unix=True, may_deny_too_many=is_in_doubt)
    relevant = (ace for ace in aces if ace.rights & (right if ace.allows else right | GENERIC_RIGHTS[right]))
    return WindowsAcl(
        tuple(Entry(descriptor.owner if sid == OWNER_RIGHTS else sid, allows) for sid, allows, _ in relevant)
    )


def _is_from_unix(descriptor: Descriptor, aces: list[Ace]) -> bool:
    """Samba shows a mode as three grants: to the owner, the group and Everyone. Any of them may be empty."""
    named = {ace.sid for ace in aces if ace.allows}
    has_unix_ids = any(sid and sid.startswith((UNIX_USER_SID, UNIX_GROUP_SID)) for sid in named)
    return (
        has_unix_ids or named >= {descriptor.owner, descriptor.group, EVERYONE} or not all(ace.rights for ace in aces)
    )


def _in_unix_order(descriptor: Descriptor, aces: list[Ace], right: int) -> tuple[Entry, ...]:
    """In Unix a grant that lacks a right denies it. A user's entry decides, then any group that allows, then the rest.

    A SID need not show whether it is a user's, so a refusal counts as a user's unless it is surely a group's.
    """
    denied = {ace.sid for ace in aces if not ace.allows and ace.rights & (right | GENERIC_RIGHTS[right])}
    granted = {ace.sid for ace in aces if ace.allows and ace.rights & right} - denied

    def rank(sid: str | None) -> int:
        if sid in denied or sid == descriptor.owner:
            return 0 if sid in denied else 1
        if sid == EVERYONE:
            return 5
        is_a_group = sid == descriptor.group or (sid or "").startswith(UNIX_GROUP_SID)
        return 3 if sid in granted else 4 if is_a_group else 2

    named = sorted(dict.fromkeys(ace.sid for ace in aces if ace.allows or ace.sid in denied), key=rank)
    return tuple(Entry(sid, sid in granted) for sid in named)
