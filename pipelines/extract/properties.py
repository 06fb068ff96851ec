"""Gives a file's properties their names, whatever format and parser they came from."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from pipelines.extract.text import one_line
from pipelines.parsers import Properties

# The first of these names that a file has, in any letter case. They are Tika's, HTML's and ExifTool's.
COMMON = {
    "title": ("dc:title", "title", "og:title"),
    "author": ("dc:creator", "author", "artist", "xmpdm:artist"),
    "subject": ("pdf:docinfo:subject", "cp:subject", "subject", "dc:subject"),
    "description": ("dc:description", "description", "og:description"),
    "keywords": ("meta:keyword", "pdf:docinfo:keywords", "keywords", "dc:subject"),
    "language": ("dc:language", "language"),
    "page_count": ("xmptpg:npages", "meta:page-count", "meta:slide-count", "pages", "pagecount"),
    "authored_at": ("dcterms:created", "createdate", "creationdate", "datetimeoriginal"),
    "revised_at": ("dcterms:modified", "modifydate"),
}
# What a parser says of its own work, of our temporary copy, or of how the pixels and pages are encoded.
NOT_THE_FILES = re.compile(
    r"""X-TIKA:|access_permission:|ICC:|Multipart-|Chroma\ |Component\ |Dimension\ |Palette|imagereader:|csv:
    |pdf:(?!docinfo|producer)|mapi:(?:body-types|message-class|conversation-index)|extended-properties:DocSecurity
    |(?:Content-(?:Type|Length|Encoding).*|resourceName|dc:format|File\ (?:Name|Size|Modified\ Date)|PLTE.*|IHDR
       |SourceFile|ExifToolVersion|Directory|File(?:Name|Size|Permissions|Type.*|\w+Date)|MIMEType|Warning|Error
       |Transparency\ .*|Compression\ .*|Data\ .*|Number\ of\ (?:Tables|Components)|viewport)$""",
    re.VERBOSE,
)
NO_VALUE = re.compile(r"|true|false|null|\(Binary data \d+ bytes.*|\[\d+ (?:values|bytes)\]", re.IGNORECASE)
MOST_CHARACTERS = 200_000
LONGEST_NAME = 200
LONGEST_COMMON = 1000
EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
PLAUSIBLE_YEARS = range(1900, 2200)  # Formats write the year 1, 1601 or 1899 for no date.
NO_DATE = {datetime(year, 1, 1, tzinfo=UTC) for year in (1904, 1970)}


def tidied(stored: Properties) -> tuple[Properties, bool]:
    """With the common ones under their common names as well, and whether some had to be left out for size."""
    own: Properties = {}
    for name, values in stored.items():
        if not NOT_THE_FILES.match(name):
            lines = dict.fromkeys(map(one_line, values))
            if kept := [line for line in lines if not NO_VALUE.fullmatch(line)]:
                own.setdefault(one_line(name)[:LONGEST_NAME], []).extend(kept)
    properties, room = _common({name.lower(): values for name, values in own.items()}), MOST_CHARACTERS
    for name, values in own.items():
        key = f"stored:{name}" if name in COMMON else name
        for value in values:
            if room > 0:
                properties.setdefault(key, []).append(value[:room])
            room -= len(name) + len(value)
    return properties, room < 0


def _common(own: Properties) -> Properties:
    common = {name: next((own[one] for one in sources if one in own), []) for name, sources in COMMON.items()}
    # Tika puts both a subject and keywords into dc:subject, where Dublin Core itself means keywords.
    if common["subject"] is common["keywords"]:
        common["keywords" if common["subject"] == common["title"] else "subject"] = []
    elif common["subject"] is own.get("dc:subject"):
        keywords = {word.strip() for one in common["keywords"] for word in (one, *re.split("[,;]", one))}
        common["subject"] = [one for one in common["subject"] if one not in keywords]
    elif common["keywords"] is own.get("dc:subject"):
        common["keywords"] = [one for one in common["keywords"] if one not in common["subject"]]
    for name in ("authored_at", "revised_at"):
        common[name] = list(filter(None, map(_date, common[name])))[:1]
    common["page_count"] = [count for count in common["page_count"] if re.fullmatch("[1-9][0-9]{0,8}", count)][:1]
    common["language"] = [
        found[1].lower() for one in common["language"] if (found := re.match(r"([A-Za-z]{2})(?:[-_]|$)", one))
    ]
    return {name: [value[:LONGEST_COMMON] for value in values[:100]] for name, values in common.items() if values}


def _date(text: str) -> str | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(EXIF_DATE.sub(r"\1-\2-\3", text))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if moment.year in PLAUSIBLE_YEARS and moment not in NO_DATE:
            return moment.isoformat(timespec="seconds")
    return None
