"""Who may read a file."""

import hashlib
import json
from datetime import datetime

from connectors import Access
from connectors.google_drive.client import Caller, Client, Json, Refusal

FIELDS = "id,type,role,emailAddress,domain,allowFileDiscovery,view,deleted,expirationTime"
READING_ROLES = {"owner", "organizer", "fileOrganizer", "writer", "commenter", "reader"}


def fetch(client: Client, caller: Caller, file_id: str) -> list[Json] | None:
    """A file's whole list, inherited grants included, or None if we may not see it."""
    pages = caller.pages(
        client.permissions.list,
        fileId=file_id,
        pageSize=100,
        supportsAllDrives=True,
        fields=f"nextPageToken,permissions({FIELDS})",
    )
    try:
        return [permission for page in pages for permission in page.get("permissions", [])]
    except Refusal:
        return None


def access_of(permissions: list[Json]) -> Access:
    readers = [
        (reader, permission.get("expirationTime")) for permission in permissions if (reader := _reader(permission))
    ]
    return Access(
        grants=frozenset(reader for reader, end in readers if not end),
        expiring=frozenset((reader, datetime.fromisoformat(end)) for reader, end in readers if end),
    )


def fingerprint(permissions: list[Json] | list[str]) -> str:
    entries = sorted(json.dumps(permission, sort_keys=True) for permission in permissions)
    return hashlib.sha256("".join(entries).encode()).hexdigest()[:16]


def _reader(permission: Json) -> str | None:
    # A view shows only a folder's name, or a published copy.
    if permission.get("view") or permission.get("deleted") or permission.get("role") not in READING_ROLES:
        return None
    match permission:
        case {"type": "user" | "group" as kind, "emailAddress": str(address)}:
            return f"{kind}:{address}"
        # Without discovery it is "only with the link", and Drive's own search would not show it.
        case {"type": "domain", "domain": str(domain), "allowFileDiscovery": True}:
            return f"domain:{domain}"
        case {"type": "anyone", "allowFileDiscovery": True}:
            return "anyone"
    return None
