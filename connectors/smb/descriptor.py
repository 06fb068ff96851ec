"""Parses a security descriptor, as [MS-DTYP] 2.4.6 lays it out.

smbprotocol's own parser raises at a flag that it does not know, and misreads what follows a padded entry.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from connectors.principals import SID

DACL_PRESENT, INHERIT_ONLY = 0x4, 0x8
PLAIN_TYPES = {0x0, 0x1}
ALLOWING_TYPES = {0x0, 0x5, 0x9, 0xB}  # Plain, for an object, with a condition, and with both.


class Ace(NamedTuple):
    sid: str | None
    """None if it has a condition, which only the server can evaluate."""
    allows: bool
    rights: int


class Descriptor(NamedTuple):
    owner: str | None
    group: str | None
    aces: list[Ace] | None
    """Those that apply to the item itself. Having no list admits everyone, whereas an empty one admits nobody."""


def parse(data: bytes) -> Descriptor:
    """Raises `struct.error` if it is cut short."""
    control, owner, group, _, dacl = struct.unpack_from("<2xH4I", data)
    aces = list(_aces(data, dacl)) if dacl and control & DACL_PRESENT else None
    return Descriptor(_sid(data, owner) if owner else None, _sid(data, group) if group else None, aces)


def _aces(data: bytes, offset: int) -> Iterator[Ace]:
    (count,) = struct.unpack_from("<4xH2x", data, offset)
    offset += 8
    for _ in range(count):
        kind, flags, size, rights = struct.unpack_from("<BBHI", data, offset)
        if not flags & INHERIT_ONLY:
            yield Ace(_sid(data, offset + 8) if kind in PLAIN_TYPES else None, kind in ALLOWING_TYPES, rights)
        offset += size


def _sid(data: bytes, offset: int) -> str:
    revision, count, authority = struct.unpack_from("BB6s", data, offset)
    numbers = revision, int.from_bytes(authority), *struct.unpack_from(f"<{count}I", data, offset + 8)
    return SID.of("-".join(["s", *map(str, numbers)]))
