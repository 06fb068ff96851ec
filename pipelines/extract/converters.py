"""The programs that read what Tika cannot, by the type that Tika detects."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from pipelines.extract.settings import Converter


class BuiltIn(Converter, frozen=True):
    also_tries: tuple[str, ...] = ()
    """Types under which some of its formats hide. It gets such a file only when Tika cannot parse it."""


def _types(names: str) -> tuple[str, ...]:
    return tuple(name if "/" in name else f"application/{name}" for name in names.split())


def _row(package: str, command: str, types: str, also_tries: str = "", gives: str = "text") -> BuiltIn:
    row = {"types": _types(types), "also_tries": _types(also_tries), "command": [*command.split(), "{file}"]}
    return BuiltIn.model_validate(row | {"package": package, "gives": gives})


SPREADSHEETS = "vnd.lotus-1-2-3 x-quattro-pro x-tika-msworks-spreadsheet vnd.ms-works"
MEDIA = """audio/vnd.wave audio/x-wav audio/x-aiff audio/x-ms-wma video/x-ms-wmv video/x-ms-asf video/x-msvideo
    x-matroska video/x-matroska video/webm vnd.rn-realmedia x-shockwave-flash postscript illustrator* coreldraw"""
# Their properties stand where Office's do, but Tika does not look.
COMPOUND_FILES = "x-quattro-pro vnd.ms-works vnd.stardivision.* x-tika-msoffice"

# In the order in which they are tried. Each knows its own formats, and refuses any other.
TABLE = (
    _row("libwps-tools", "wks2text", SPREADSHEETS, "vnd.ms-excel octet-stream"),
    _row("libwps-tools", "wps2text", "vnd.ms-works x-mswrite", "msword octet-stream"),
    _row("libwpd-tools", "wpd2text", "vnd.wordperfect", "octet-stream"),
    _row("antiword", "antiword -m UTF-8.txt -w 0", "msword2 msword5", "msword"),
    _row("libmwaw-tools", "mwaw2text", "x-tika-msoffice msword5", "msword vnd.ms-powerpoint vnd.ms-works octet-stream"),
    _row("libstaroffice-tools", "sd2text", "vnd.stardivision.* x-staroffice-template"),
    _row("cabextract", "cabextract -q", "vnd.ms-cab-compressed", gives="files"),
    _row("libarchive-tools", "bsdtar -xf", "x-lha x-lharc x-iso9660-image", "x-rar-compressed", gives="files"),
    _row("libimage-exiftool-perl", "exiftool -json", f"{MEDIA} {COMPOUND_FILES}", "audio/* video/* image/*", "tags"),
)


def of(mime_type: str, table: Iterable[Converter]) -> list[Converter]:
    return [row for row in table if _among(mime_type, row.types)]


def guesses(mime_type: str) -> list[Converter]:
    return [row for row in TABLE if _among(mime_type, row.also_tries) and not _among(mime_type, row.types)]


@lru_cache(10_000)
def _among(mime_type: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(mime_type, pattern.lower()) for pattern in patterns)
