"""Turns Drive's lists of permissions into readers."""

import hashlib
import json
from collections.abc import Collection, Iterable
from datetime import datetime

from connectors import Access
from connectors.google_drive.access.narrowing import AUDIENCE_DOMAIN, narrowed
from connectors.google_drive.api.client import Client, Json, UserSession, entries_of
from connectors.google_drive.api.errors import RequestRefused
from connectors.principals import ANYONE, DOMAIN, GROUP, USER, domain_of, name_of

FIELDS = "id,type,role,emailAddress,domain,displayName,allowFileDiscovery,view,deleted,expirationTime"
READING_ROLES = {"owner", "organizer", "fileOrganizer", "writer", "commenter", "reader"}


def fetch(client: Client, session: UserSession, file_id: str) -> list[Json] | None:
    """Return all of a file's permissions, including inherited ones, or None if we may not see them."""
    pages = session.pages(
        client.permissions.list,
        fileId=file_id,
        pageSize=100,
        supportsAllDrives=True,
        fields=f"kind,nextPageToken,permissions({FIELDS})",
    )
    try:
        return [permission for page in pages for permission in entries_of(page, "permissions")]
    except RequestRefused:
        return None


def access_of(permissions: list[Json], domains: Collection[str] | None = None) -> Access:
    """Return the readers that these permissions give. With `domains`, only people at those domains count."""
    readers = [
        (part, permission.get("expirationTime"))
        for permission in permissions
        if (reader := _reader(permission))
        for part in narrowed(reader, domains)
    ]
    return Access(
        grants=frozenset(reader for reader, end in readers if not end),
        expiring=frozenset((reader, datetime.fromisoformat(end)) for reader, end in readers if end),
    )


def audiences_in(permissions: list[Json], domains: Collection[str] | None) -> dict[str, str]:
    """Return the name of each target audience that may find the file, by the reader that stands for it."""
    return {
        reader: permission.get("displayName", "unnamed")
        for permission in permissions
        if permission.get("domain", "").endswith(AUDIENCE_DOMAIN)
        for reader in access_of([permission], domains).grants
    }


def dropped_domains(permissions: list[Json], domains: Collection[str] | None) -> set[str]:
    """Return the domains of the grants that are left out when readers are narrowed to `domains`."""
    readers = filter(None, map(_reader, permissions))
    return {domain_of(name_of(reader)) for reader in readers if not narrowed(reader, domains)} - {""}


def names_user(access: Access | None, address: str) -> bool:
    """Whether this user has a grant of their own, and not only one through a group, a domain or a link."""
    return access is not None and USER.of(address) in map(str.lower, access.grants)


def readers_fingerprint(file: Json, restrictions: Iterable[str]) -> str:
    """Return a hash that changes with a file's readers, including inherited ones. It needs no request."""
    if listed := file.get("permissions"):
        readers = [access_of(listed).model_dump_json()]
    else:  # Where Drive shows nothing of the readers, an edit is all that we can notice.
        readers = file.get("permissionIds") or [file.get("modifiedTime", "")]
    return fingerprint([*readers, *restrictions])


def fingerprint(permissions: list[Json] | list[str]) -> str:
    """Return a short hash of these values, whatever their order."""
    entries = sorted(json.dumps(permission, sort_keys=True) for permission in permissions)
    return hashlib.sha256("".join(entries).encode()).hexdigest()[:16]


def _reader(permission: Json) -> str | None:
    """Return the principal whom a permission lets find and read the file, if there is one."""
    # A view shows only a folder's name, or a published copy.
    if permission.get("view") or permission.get("deleted") or permission.get("role") not in READING_ROLES:
        return None
    match permission:
        case {"type": "user", "emailAddress": str(address)}:
            return USER.of(address)
        case {"type": "group", "emailAddress": str(address)}:
            return GROUP.of(address)
        # Without discovery it is "only with the link", and Drive's own search would not show it.
        case {"type": "domain", "domain": str(domain), "allowFileDiscovery": True}:
            return DOMAIN.of(domain)
        case {"type": "anyone", "allowFileDiscovery": True}:
            return ANYONE
    return None
