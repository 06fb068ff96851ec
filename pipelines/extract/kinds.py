"""The few kinds of file that people filter by."""

import re
from functools import lru_cache

# A media type belongs to the first kind whose pattern matches it.
KINDS = {
    "pdf": r"/pdf$",
    "spreadsheet": r"spreadsheet|excel|lotus-1-2-3|quattro|\.numbers|\.calc|/[ct]sv$",
    "presentation": r"presentation|powerpoint|keynote|impress",
    "mail": r"^message/|mbox|outlook|tnef",
    "web": r"html|multipart/related",
    "image": r"^image/|drawing|graphics|visio|postscript",
    "media": r"^audio/|^video/|matroska|realmedia",
    "document": r"word|document|/rtf$|\.pages|writer|mswrite|ms-works|hwp|epub|publisher|dca-rft|onenote|xps",
    "archive": r"zip|tar$|compress|x-xz|x-lha|iso9660",
    "text": r"^text/|xml$|json$",
}


@lru_cache(1000)
def kind_of(mime_type: str) -> str:
    """The kind of file that a media type belongs to, such as `spreadsheet`."""
    return next((kind for kind, pattern in KINDS.items() if re.search(pattern, mime_type)), "other")
