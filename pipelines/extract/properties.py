"""Normalizes a file's properties, so that they have the same names whatever format and parser they came from."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from pipelines.extract.text.cleaning import one_line
from pipelines.parsers import Properties

# A common property takes the first of these names that a file has, in any case. Tika, HTML and ExifTool use them.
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
# These describe the parser's own work, our temporary copy, or how the pixels and pages are encoded.
IGNORED_NAMES = re.compile(
    r"""X-TIKA:|access_permission:|ICC:|Multipart-|Chroma\ |Component\ |Dimension\ |Palette|imagereader:|csv:
    |pdf:(?!docinfo|producer)|mapi:(?:body-types|message-class|conversation-index)|extended-properties:DocSecurity
    |(?:Content-(?:Type|Length|Encoding).*|resourceName|dc:format|File\ (?:Name|Size|Modified\ Date)|PLTE.*|IHDR
       |SourceFile|ExifToolVersion|Directory|File(?:Name|Size|Permissions|Type.*|\w+Date)|MIMEType|Warning|Error
       |Transparency\ .*|Compression\ .*|Data\ .*|Number\ of\ (?:Tables|Components)|viewport)$""",
    re.VERBOSE,
)
NO_VALUE = re.compile(r"|true|false|null|\(Binary data \d+ bytes.*|\[\d+ (?:values|bytes)\]", re.IGNORECASE)
MAX_CHARACTERS = 200_000
MAX_NAME_LENGTH = 200
MAX_COMMON_LENGTH = 1000
EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
PLAUSIBLE_YEARS = range(1900, 2200)  # Formats write the year 1, 1601 or 1899 for no date.
NO_DATE = {datetime(year, 1, 1, tzinfo=UTC) for year in (1904, 1970)}


def normalized(stored: Properties) -> tuple[Properties, bool]:
    """Clean a parser's properties, and return them with whether some had to be cut for size.

    Those that most formats have, such as the title, are added under their names in `COMMON` as well.
    """
    own: Properties = {}
    for name, values in stored.items():
        if not IGNORED_NAMES.match(name):
            lines = dict.fromkeys(map(one_line, values))
            if kept := [line for line in lines if not NO_VALUE.fullmatch(line)]:
                own.setdefault(one_line(name)[:MAX_NAME_LENGTH], []).extend(kept)
    properties, remaining = _common({name.lower(): values for name, values in own.items()}), MAX_CHARACTERS
    for name, values in own.items():
        key = f"stored:{name}" if name in COMMON else name
        for value in values:
            if remaining > 0:
                properties.setdefault(key, []).append(value[:remaining])
            remaining -= len(name) + len(value)
    return properties, remaining < 0


def _common(own: Properties) -> Properties:
    """Pick the value of each common property. The keys of `own` are in lower case."""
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
        match[1].lower() for one in common["language"] if (match := re.match(r"([A-Za-z]{2})(?:[-_]|$)", one))
    ]
    return {name: [value[:MAX_COMMON_LENGTH] for value in values[:100]] for name, values in common.items() if values}


def _date(text: str) -> str | None:
    """The date in ISO form and in UTC. None if it is malformed, or is a format's way of saying "no date"."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(EXIF_DATE.sub(r"\1-\2-\3", text))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if moment.year in PLAUSIBLE_YEARS and moment not in NO_DATE:
            return moment.isoformat(timespec="seconds")
    return None
