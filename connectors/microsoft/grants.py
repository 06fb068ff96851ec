"""Reads whom an item's permissions let in. Some of those are groups whose members must still be looked up."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from connectors.microsoft.client import Json
from connectors.principals import ENTRA, EVERYONE_GROUP, GROUP, USER, Kind

READING_ROLES = {"read", "write", "owner"}  # Limited Access, for one, only lets someone pass through.
SITE_GROUP = Kind("site-group", "N", r"\d+")
"""A site collection's own group, such as its Visitors."""
OWNERS = Kind("owners", "ID", r".+")
"""The owners of a Microsoft 365 group."""


class Grant(NamedTuple):
    grantee: str
    until: datetime | None = None


def everyone(tenant: str, *, with_guests: bool) -> str:
    return f"{EVERYONE_GROUP}{tenant}{'/with-guests' * with_guests}"


def grants_in(permissions: Iterable[Json], tenant: str) -> list[Grant]:
    """A link lets in only those whom it lists. One for anyone or for the whole company makes nothing searchable."""
    found = set()
    for permission in permissions:
        roles = READING_ROLES.intersection(role.lower() for role in permission.get("roles") or [])
        link = permission.get("link") or {}
        # Whoever finds a file can read its text here, and download it.
        if roles and link.get("scope") != "existingAccess" and not link.get("preventsDownload"):
            identities = [permission.get("grantedToV2") or {}, *(permission.get("grantedToIdentitiesV2") or [])]
            grantees = (
                one for identity in identities for one in _grantees(identity, tenant, is_owner="owner" in roles)
            )
            found |= {Grant(grantee, _expiry(permission)) for grantee in grantees}
    return sorted(found, key=str)


def grantee_of(login_name: str, object_id: str | None, tenant: str) -> str | None:
    """Read SharePoint's claim for a person or a group. A display name or a group's address proves nothing."""
    claim = login_name.lower()
    if found := re.fullmatch(r"i:0#\.f\|membership\|(.+@.+)", claim):
        # A guest goes by their sign-in name, whose domain shows them as an outsider in `access --exposed`.
        return USER.of(found[1]) if "#ext#" in claim else ENTRA.of(object_id.lower() if object_id else found[1])
    if found := re.fullmatch(r"c:0(?:t\.c\|tenant|o\.c\|federateddirectoryclaimprovider)\|(.+?)(_o)?", claim):
        return (OWNERS if found[2] else GROUP).of(found[1])
    if claim.startswith("c:0-.f|rolemanager|spo-grid-all-users"):
        return everyone(tenant, with_guests=False)
    return everyone(tenant, with_guests=True) if claim == "c:0(.s|true" else None


def _grantees(identity: Json, tenant: str, *, is_owner: bool) -> Iterator[str]:
    user_id, group_id = ((identity.get(kind) or {}).get("id") for kind in ("user", "group"))
    if number := (identity.get("siteGroup") or {}).get("id"):
        yield SITE_GROUP.of(number)
    elif login_name := (identity.get("siteUser") or {}).get("loginName"):
        yield from filter(None, [grantee_of(login_name, user_id, tenant)])
    elif group_id:  # Only the claim tells a group's owners from its members.
        yield (OWNERS if is_owner else GROUP).of(group_id.lower())
    elif user_id:
        yield ENTRA.of(user_id.lower())


def _expiry(permission: Json) -> datetime | None:
    text = permission.get("expirationDateTime")
    return datetime.fromisoformat(text).astimezone(UTC) if text and not text.startswith("0001-") else None
