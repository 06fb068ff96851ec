"""Puts pinned files first."""

import unicodedata
from collections.abc import Sequence

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import has_link
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.words import any_of
from pipelines.index.search.tuning import Pin

PINNED = "pinned:"
"""Is among the `matched_queries` of a pinned hit. No word of a query ends in a colon."""
PIN_BOOST = 100_000
MAX_PINS = 10


def with_pins(query: Json, pins: Sequence[Pin], *, must_match: bool) -> Json:
    """Rank these files above all that the query matches, in their order. Unless they `must_match` it, add them too."""
    files: list[Json] = [
        {"constant_score": {"filter": pinned_file(pin), "boost": PIN_BOOST * (MAX_PINS - place)}}
        for place, pin in enumerate(pins[:MAX_PINS])
    ]
    pinned = {"dis_max": {"queries": files, "_name": PINNED}}
    return {"bool": {"must": query, "should": pinned}} if must_match else any_of([query, pinned])


def pinned_file(pin: Pin) -> Json:
    """Match the file that a pin names, whatever the case of its path and the Unicode form of its accents."""
    if (pasted := pin.location).link:
        return has_link(pasted.link)
    forms = sorted({unicodedata.normalize(form, "/".join(["", *pasted.names])) for form in ("NFC", "NFD")})
    at_path = any_of([{"term": {Field.PATH: {"value": form, "case_insensitive": True}}} for form in forms])
    return {"bool": {"filter": [{"term": {Field.SOURCE: pasted.source}}, at_path]}}
