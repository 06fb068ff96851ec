"""What the routes of the custom source API have in common."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import abort, g, request

from pipelines.extract import Extractor
from pipelines.index.cluster import Json
from sync.custom.inbox import Inbox

T = TypeVar("T", bound=list[Any] | Json)

LARGEST_REQUEST = 10 * 2**20
LARGEST_PAGE = 1000
DEEPEST_RESULT = 10_000


@dataclass(frozen=True)
class Target:
    id: str
    """As the request names it."""
    inbox: Inbox
    extractor: Callable[[], Extractor]


def target() -> Target:
    found: Target = g.target
    return found


def body(shape: type[T], text: str | bytes | None = None) -> T:
    """An empty one is an empty object."""
    if text is None and (request.content_length or 0) > LARGEST_REQUEST:
        abort(413, f"A request can have {LARGEST_REQUEST // 2**20} MiB. Send fewer documents at a time.")
    try:
        value = json.loads((request.get_data() if text is None else text) or "{}")
    except (ValueError, RecursionError) as error:
        abort(400, f"The body is not JSON: {error}")
    if not isinstance(value, shape):
        abort(400, f"The body should be a JSON {'array' if shape is list else 'object'}.")
    return value


@dataclass(frozen=True)
class Page:
    current: int
    size: int

    @classmethod
    def asked_for(cls, current: object, size: object) -> "Page":
        if not all(str(number).isdecimal() and len(str(number)) < 10 for number in (current, size)):
            abort(400, "A page's `current` and `size` should be whole numbers.")
        page = cls(int(str(current)), int(str(size)))
        if not (0 < page.size <= LARGEST_PAGE and 0 < page.current * page.size <= DEEPEST_RESULT):
            abort(400, f"Pages count from 1, hold up to {LARGEST_PAGE:,} results, and end at the {DEEPEST_RESULT:,}th.")
        return page

    @property
    def start(self) -> int:
        return (self.current - 1) * self.size

    def described(self, total: int) -> Json:
        return {
            "current": self.current,
            "total_pages": -(-total // self.size),
            "total_results": total,
            "size": self.size,
        }
