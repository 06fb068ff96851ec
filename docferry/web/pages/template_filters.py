"""The Jinja filters with which the templates word and format their values."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

import humanize
from markupsafe import Markup, escape

from connectors.naming import name_in_path
from docferry.app.documents import WHY_NO_TEXT
from docferry.web.time_zones import time_zone
from pipelines.index.search.facets import Facet

LABELS = {
    "pdf": "PDFs",
    "document": "Documents",
    "spreadsheet": "Spreadsheets",
    "presentation": "Presentations",
    "mail": "Mail",
    "web": "Web pages",
    "image": "Pictures",
    "media": "Audio and video",
    "archive": "Archives",
    "text": "Plain text",
    "other": "Other",
    "day": "Past 24 hours",
    "week": "Past week",
    "month": "Past month",
    "year": "Past year",
}
# These characters reverse text, and could make a program's name read as a PDF's.
REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
MAX_CATEGORY_LENGTH = 80
CODE = re.compile("`([^`]+)`")
THUMBNAIL = re.compile(r"data:image/jpeg;base64,[\w+/=]+")


def no_bidi(text: object) -> str:
    return REORDERING.sub("", str(text))


def day(moment: object) -> str:
    """Word a day, or the day of a moment in the person's time zone. Anything else gives an empty text."""
    if isinstance(moment, date) and not isinstance(moment, datetime):
        return f"{moment.day} {moment:%b %Y}"
    return day(local.date()) if (local := _local(moment)) else ""


def day_and_time(moment: object) -> str:
    return f"{day(local)}, {local:%H:%M}" if (local := _local(moment)) else ""


def _local(moment: object) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(str(moment)).astimezone(time_zone())
    return None


def with_code(message: object) -> Markup:
    """Show what a message has between backticks as code."""
    return Markup(CODE.sub(r"<code>\1</code>", str(escape(no_bidi(message)))))


def field_label(name: str) -> str:
    words = name.removeprefix("fields.").replace("_", " ")
    return words[:1].upper() + words[1:]


def values(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def choices(counts: dict[str, int], chosen: str | None, total: int) -> list[tuple[str, int]]:
    """List a facet's choices that have results, and the chosen one in any case."""
    counts = counts | ({chosen: total} if chosen else {})
    return [(value, count) for value, count in counts.items() if value == chosen or (value and count)]


def has_categories(facet: Facet) -> bool:
    """Whether a field's values are worth choosing from. Free text is not, nor are values that never repeat."""
    is_unique = facet.has_more and max(facet.counts.values()) == 1
    return not is_unique and max(map(len, facet.counts)) <= MAX_CATEGORY_LENGTH


FILTERS = {
    "choices": choices,
    "has_categories": has_categories,
    "label": lambda key: LABELS.get(key, key),
    "field_label": field_label,
    "values": values,
    "why_no_text": WHY_NO_TEXT.get,
    "no_bidi": no_bidi,
    "with_code": with_code,
    "is_thumbnail": lambda address: bool(THUMBNAIL.fullmatch(str(address))),
    "day": day,
    "day_and_time": day_and_time,
    "name_in_path": lambda title: name_in_path(str(title)),
    "number": lambda number: f"{number:,}",
    "counted": lambda number, noun: f"{number:,} {noun}{'' if number == 1 else 's'}",
    "duration": lambda time: humanize.precisedelta(time, suppress=["years", "months"]),
    "size": humanize.naturalsize,
    "ago": lambda seconds: humanize.naturaltime(timedelta(seconds=seconds)),
}
