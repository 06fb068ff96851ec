"""Finds out in which time zone a request means its days."""

from contextlib import suppress
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from flask import abort, request

COOKIE = "docferry_tz"
"""The page's script sets it."""


def time_zone() -> tzinfo:
    """Return the zone that `tz` names, or else on a page the browser's, or else UTC."""
    if name := request.args.get("tz"):
        return _zone(name) or abort(400, "`tz` should name a time zone, such as Asia/Tokyo.")
    return UTC if request.blueprint == "api" else _zone(request.cookies.get(COOKIE, "")) or UTC


def _zone(name: str) -> ZoneInfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name)
    return None
