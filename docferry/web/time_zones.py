"""Finds out in which time zone a request means its days."""

from contextlib import suppress
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from flask import request

COOKIE = "docferry_tz"
"""The page's script sets it."""


def time_zone() -> tzinfo:
    """Return the zone that `tz` names, or else on a page the browser's, or else UTC."""
    name = request.args.get("tz") or (None if request.blueprint == "api" else request.cookies.get(COOKIE))
    return zone_named(name or "UTC") or UTC


def zone_named(name: str) -> ZoneInfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name)
    return None
