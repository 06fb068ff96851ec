"""The cursor with which a script pages through a source's documents."""

import base64
import json
from dataclasses import asdict, dataclass
from typing import Self

from flask import abort

from sync.custom import filters


@dataclass(frozen=True)
class Cursor:
    """As in Workplace Search, it carries the sort and the position, but neither the filters nor the page size."""

    sort: object
    search_after: list[object]

    @classmethod
    def decode(cls, text: object) -> Self:
        try:
            cursor = cls(**json.loads(base64.urlsafe_b64decode(str(text))))
            is_valid = filters.is_position(cursor.search_after, filters.parse_sort(cursor.sort))
        except (ValueError, TypeError, RecursionError):
            is_valid = False
        if not is_valid:
            abort(400, "`cursor` should be the value of `meta.cursor.next` from an earlier answer.")
        return cursor

    def encode(self) -> str:
        return base64.urlsafe_b64encode(json.dumps(asdict(self)).encode()).decode()
