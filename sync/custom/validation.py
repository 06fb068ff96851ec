"""Checks a document as a script sends it."""

import math
import re
import uuid
from collections.abc import Collection
from typing import TypeGuard

from sync.model.pushed import ALLOW, DENY, LAST_UPDATED, SentFields, count_values, parse_time

RESERVED = {
    *("all", "any", "none", "and", "or", "not", "source", "content_source_id", "engine_id", "external_id"),
    *("highlight", "updated_at"),
}
FIELD_NAME = re.compile(r"[a-z0-9][a-z0-9_]{0,63}")
MAX_ID_LENGTH = 800
MAX_PERMISSION_LENGTH = 500
MAX_PERMISSIONS = 10_000
MAX_PERMISSION_CHARACTERS = 500_000
PERMISSIONS_LIMIT = f"{MAX_PERMISSIONS:,} permissions, of {MAX_PERMISSION_CHARACTERS:,} characters in all"
MAX_VALUES = 10_000  # Each is indexed in four forms, and the cluster holds all of a document's in memory at once.
BAD_ID = f"id should be a whole number, or text of 1 to {MAX_ID_LENGTH} printable characters."
DO_NOT_RETRY = "Do not send it again as it is."
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_id(value: object) -> str | None:
    """Return a valid id as text, or None."""
    is_id = isinstance(value, str | int) and not isinstance(value, bool)
    return text if is_id and 0 < len(text := str(value)) <= MAX_ID_LENGTH and not UNPRINTABLE.search(text) else None


def validate(document: object) -> tuple[str | None, SentFields, list[str]]:
    """Return a document's id, its other fields, and what is wrong with it."""
    if not isinstance(document, dict):
        return None, {}, ["A document should be a JSON object."]
    fields = dict(document)
    given_id = fields.pop("id", None)
    document_id = uuid.uuid4().hex if given_id is None else parse_id(given_id)
    errors = [] if document_id else [BAD_ID]
    if (values := count_values(fields)) > MAX_VALUES:
        errors.append(f"A document can have {MAX_VALUES:,} values, and this has {values:,}. {DO_NOT_RETRY}")
        return document_id, {}, errors
    return document_id, fields, errors + [error for item in fields.items() if (error := _field_error(*item))]


def are_permissions(value: object) -> TypeGuard[list[str]]:
    def is_one(entry: object) -> bool:
        return isinstance(entry, str) and 0 < len(entry) <= MAX_PERMISSION_LENGTH and not LONE_SURROGATE.search(entry)

    return isinstance(value, list) and all(map(is_one, value))


def are_too_many(permissions: Collection[str]) -> bool:
    return len(permissions) > MAX_PERMISSIONS or sum(map(len, permissions)) > MAX_PERMISSION_CHARACTERS


def _field_error(name: str, value: object) -> str | None:
    if name in (ALLOW, DENY):
        if not are_permissions(value):
            return f"{name} should be an array of strings, each of 1 to 500 characters. Send [] to clear it."
        return f"{name} can have {PERMISSIONS_LIMIT}. {DO_NOT_RETRY}" if are_too_many(value) else None
    if name == LAST_UPDATED:
        return None if value is None or parse_time(value) else f"{name} should be a date in ISO 8601, or null."
    if name in RESERVED:
        return f"{name} is a reserved field name. Rename the field."
    if not FIELD_NAME.fullmatch(name):
        return f"{name[:100]!a} should be a name of at most 64 lower-case letters, digits and _, not beginning with _."
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict | list):
            return f"{name} should be a value or an array of values, with no nested objects."
        if (isinstance(one, float) and not math.isfinite(one)) or (isinstance(one, str) and LONE_SURROGATE.search(one)):
            return f"{name} holds a number that is not finite, or text that is not Unicode."
    return None
