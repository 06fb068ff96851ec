"""What the routes of the custom source API have in common."""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import abort, g, request

from sync.custom.store import CustomStore

T = TypeVar("T", bound=list[Any] | dict[str, Any])

MAX_REQUEST_SIZE = 10 * 2**20
MAX_PAGE_SIZE = 1000
MAX_RESULTS = 10_000


@dataclass(frozen=True)
class Target:
    """The source that the current request is for."""

    id: str
    """Its name or its `old_id`, whichever the request used."""
    store: CustomStore


def target() -> Target:
    found: Target = g.target
    return found


def body(shape: type[T], text: str | bytes | None = None) -> T:
    """Parse the request's body, or the given text, as JSON of this shape. An empty one is an empty object."""
    if text is None and (request.content_length or 0) > MAX_REQUEST_SIZE:
        abort(413, f"A request can have {MAX_REQUEST_SIZE // 2**20} MiB. Send fewer documents at a time.")
    try:
        value = json.loads((request.get_data() if text is None else text) or "{}")
    except (ValueError, RecursionError) as error:
        abort(400, f"The body is not JSON: {error}")
    if not isinstance(value, shape):
        abort(400, f"The body should be a JSON {'array' if shape is list else 'object'}.")
    return value


@dataclass(frozen=True)
class Page:
    """The page of a listing that a request asks for."""

    current: int
    size: int

    @classmethod
    def parse(cls, current: object, size: object) -> "Page":
        if not all(str(number).isdecimal() and len(str(number)) < 10 for number in (current, size)):
            abort(400, "A page's `current` and `size` should be whole numbers.")
        page = cls(int(str(current)), int(str(size)))
        if not (0 < page.size <= MAX_PAGE_SIZE and 0 < page.current * page.size <= MAX_RESULTS):
            abort(400, f"Pages count from 1, hold up to {MAX_PAGE_SIZE:,} results, and end at the {MAX_RESULTS:,}th.")
        return page

    @property
    def start(self) -> int:
        return (self.current - 1) * self.size

    def to_meta(self, total: int) -> dict[str, object]:
        return {
            "current": self.current,
            "total_pages": -(-total // self.size),
            "total_results": total,
            "size": self.size,
        }
