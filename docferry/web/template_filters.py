"""The Jinja filters with which the templates word and format their values."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import humanize

from connectors.naming import name_in_path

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
# Staff see these in place of the stored reason, which can name programs and settings.
WHY_NO_TEXT = {
    "pending": "Waiting to be read",
    "truncated": "Only part of it is searched",
    "encrypted": "Needs a password, so only its name is searched",
    "too_large": "Too large to read, so only its name is searched",
    **dict.fromkeys(("unsupported", "restricted", "failed"), "Could not be read, so only its name is searched"),
}
# These characters reverse text, and could make a program's name read as a PDF's.
REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
THUMBNAIL = re.compile(r"data:image/jpeg;base64,[\w+/=]+")


def day(moment: object) -> str:
    with suppress(ValueError):
        parsed = datetime.fromisoformat(str(moment))
        return f"{parsed.day} {parsed:%b %Y}"
    return ""


FILTERS = {
    "label": lambda key: LABELS.get(key, key),
    "why_no_text": WHY_NO_TEXT.get,
    "no_bidi": lambda text: REORDERING.sub("", str(text)),
    "is_thumbnail": lambda address: bool(THUMBNAIL.fullmatch(str(address))),
    "day": day,
    "name_in_path": lambda title: name_in_path(str(title)),
    "number": lambda number: f"{number:,}",
    "counted": lambda number, noun: f"{number:,} {noun}{'' if number == 1 else 's'}",
    "size": humanize.naturalsize,
    "ago": lambda seconds: humanize.naturaltime(timedelta(seconds=seconds)),
}
