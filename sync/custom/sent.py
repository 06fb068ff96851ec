"""Checks a document as a script sends it."""

import math
import re
import uuid
from contextlib import suppress
from datetime import UTC, datetime

from pipelines.index.cluster import Json

ALLOW, DENY, LAST_UPDATED = "_allow_permissions", "_deny_permissions", "last_updated"
LASTING = (ALLOW, DENY, LAST_UPDATED)
"""An update that leaves one of these out keeps its value."""
RESERVED = {
    *("all", "any", "none", "and", "or", "not", "source", "content_source_id", "engine_id", "external_id"),
    *("highlight", "updated_at"),
}
NAME = re.compile(r"[a-z0-9][a-z0-9_]{0,63}")
LONGEST_ID = 800
LONGEST_PERMISSION = 500
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
HALF_A_PAIR = re.compile("[\ud800-\udfff]")


def id_of(value: object) -> str | None:
    is_id = isinstance(value, str | int) and not isinstance(value, bool)
    return text if is_id and 0 < len(text := str(value)) <= LONGEST_ID and not UNPRINTABLE.search(text) else None


def checked(document: object) -> tuple[str | None, Json, list[str]]:
    """Its id, its other fields, and what is wrong with it."""
    if not isinstance(document, dict):
        return None, {}, ["A document should be a JSON object."]
    fields = dict(document)
    given_id = fields.pop("id", None)
    document_id = uuid.uuid4().hex if given_id is None else id_of(given_id)
    errors = [] if document_id else [f"id should be a whole number, or text of 1 to {LONGEST_ID} printable characters."]
    return document_id, fields, errors + [error for item in fields.items() if (error := _fault(*item))]


def moment(value: object) -> datetime | None:
    """One with no zone is in UTC."""
    with suppress(TypeError, ValueError, OverflowError):
        parsed = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return None


def are_permissions(value: object) -> bool:
    def is_one(entry: object) -> bool:
        return isinstance(entry, str) and 0 < len(entry) <= LONGEST_PERMISSION and not HALF_A_PAIR.search(entry)

    return isinstance(value, list) and all(map(is_one, value))


def _fault(name: str, value: object) -> str | None:
    if name in (ALLOW, DENY):
        return None if are_permissions(value) else f"{name} should be an array of texts. Send [] to clear it."
    if name == LAST_UPDATED:
        return None if value is None or moment(value) else f"{name} should be a date in ISO 8601, or null."
    if name in RESERVED:
        return f"{name} is a reserved name."
    if not NAME.fullmatch(name):
        return f"{name[:100]!a} should be a name of at most 64 lower-case letters, digits and _, not beginning with _."
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict | list):
            return f"{name} should be a value or an array of values, with no nested objects."
        if (isinstance(one, float) and not math.isfinite(one)) or (isinstance(one, str) and HALF_A_PAIR.search(one)):
            return f"{name} holds a number that is not finite, or text that is not Unicode."
    return None
