"""Reads the files that Pages, Numbers and Keynote have saved since 2013. Tika gives only their preview's name."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import IO, NamedTuple

from pipelines.parsers.office import iwa
from pipelines.parsers.office.iwa import Message

PAGES, NUMBERS, KEYNOTE = (f"application/vnd.apple.{name}" for name in ("pages", "numbers", "keynote"))
# These hold no text but a theme's prompts, such as "Double-click to edit".
THEME_PARTS = re.compile(r"/(?:MasterSlide|TemplateSlide|\w*Stylesheet|ViewState|Metadata)[^/]*$")
PASSWORD_VERIFIERS = (".iwpv2", ".iwph")
ATTACHMENT_MARK = "\ufffc"  # It stands in a text where a picture or a footnote is anchored.

# The types of the objects that matter here.
PAGES_DOCUMENT, SHEET, TEXTS, COMMENT, CHART, TABLE = 10000, 2, (2001, 2005), 3056, 5021, 6001
# The fields that matter here. A tuple is a path through nested messages.
SHEET_NAME, TEXT, COMMENT_TEXT, REFERENCED_ID = 1, 3, 1, 1
CHART_GRID, CHART_LABELS = (10000, 7), (1, 2)
TABLE_NAME, TABLE_TILES, TABLE_STRINGS = 8, (4, 3, 1, 2), (4, 4)
LIST_ENTRIES, LIST_SEGMENTS, ENTRY_KEY, ENTRY_STRING = 3, 4, 1, 3
TILE_ROWS, ROW_CELL_COUNT, ROW_CELLS, ROW_OFFSETS, ROW_HAS_WIDE_OFFSETS = 5, 2, 6, 7, 8

# A cell's header ends with flags, which say which of these values follow it, in this order.
CELL_HEADER = struct.Struct("<8xI")
DECIMAL, DOUBLE, SECONDS, STRING_KEY = 1, 2, 4, 8
VALUE_SIZES = {DECIMAL: 16, DOUBLE: 8, SECONDS: 8, STRING_KEY: 4}
EPOCH = date(2001, 1, 1)
MANTISSA_BITS, EXPONENT_MASK, EXPONENT_BIAS, SIGN_BIT = 113, 0x3FFF, 6176, 127


class Document(NamedTuple):
    """What a Pages, Numbers or Keynote file holds."""

    mime_type: str
    text: str
    first_sheet: str | None
    lacks_numbers: bool
    """Whether a table has its cells in an older layout, of which only the words are read."""


def read(file: IO[bytes], max_characters: int) -> Document | None:
    """Read a document. None if it needs a password."""
    package = zipfile.ZipFile(file)
    if any(name.endswith(PASSWORD_VERIFIERS) for name in package.namelist()):
        return None
    if index := next((name for name in package.namelist() if name.endswith("Index.zip")), None):
        package = zipfile.ZipFile(io.BytesIO(package.read(index)))
    parts = [name for name in package.namelist() if name.endswith(".iwa") and not name.startswith("__MACOSX/")]
    objects = (one for name in parts if not THEME_PARTS.search(name) for one in iwa.objects(package.read(name)))
    reader = _Reader({one.id: one for one in objects}, has_slides=any("/Slide" in name for name in parts))
    lines = []
    for line in reader.lines():
        lines.append(line.replace(ATTACHMENT_MARK, " "))
        if (max_characters := max_characters - len(line)) < 0:
            break
    return Document(reader.mime_type, "\n".join(lines), next(iter(reader.sheets), None), reader.lacks_numbers)


class _Reader:
    """Collects the text of a document's objects."""

    def __init__(self, objects: dict[int, iwa.Object], *, has_slides: bool) -> None:
        self._objects = objects
        is_pages = any(one.type == PAGES_DOCUMENT for one in objects.values())
        self.mime_type = PAGES if is_pages else KEYNOTE if has_slides else NUMBERS
        self.sheets: list[str] = []
        self.lacks_numbers = False

    def lines(self) -> Iterator[str]:
        for one in self._objects.values():
            if one.type in TEXTS:
                yield "".join(Message(one.data).texts(TEXT))
            elif one.type == COMMENT:
                yield from Message(one.data).texts(COMMENT_TEXT)
            elif one.type == CHART:
                grids = Message(one.data).messages(*CHART_GRID)
                yield from (label for grid in grids for field in CHART_LABELS for label in grid.texts(field))
            elif one.type == TABLE:
                yield from self._table(Message(one.data))
            elif one.type == SHEET and self.mime_type == NUMBERS:  # Each program numbers its own types from 1.
                self.sheets += (names := Message(one.data).texts(SHEET_NAME))
                yield from names

    def _table(self, table: Message) -> Iterator[str]:
        """Yield a table's name and its rows. A cell with styled text is not among them, but an object of its own."""
        yield from table.texts(TABLE_NAME)
        lists = self._referenced(table, *TABLE_STRINGS)
        lists += [segment for one in lists for segment in self._referenced(one, LIST_SEGMENTS)]
        entries = (entry for one in lists for entry in one.messages(LIST_ENTRIES))
        strings = {entry.number(ENTRY_KEY): "".join(entry.texts(ENTRY_STRING)) for entry in entries}
        for tile in self._referenced(table, *TABLE_TILES):
            for row in tile.messages(TILE_ROWS):
                if row.number(ROW_CELL_COUNT) and not row.data(ROW_CELLS):
                    self.lacks_numbers = True
                    yield from strings.values()
                    return
                yield "\t".join(filter(None, _cells(row, strings)))

    def _referenced(self, message: Message, *path: int) -> list[Message]:
        ids = (reference.number(REFERENCED_ID) for reference in message.messages(*path))
        return [Message(self._objects[one].data) for one in ids if one in self._objects]


def _cells(row: Message, strings: dict[int, str]) -> Iterator[str]:
    cells, unit = row.data(ROW_CELLS), 4 if row.number(ROW_HAS_WIDE_OFFSETS) else 1
    for (offset,) in struct.iter_unpack("<h", row.data(ROW_OFFSETS)):
        if offset >= 0:
            yield _cell(cells, offset * unit, strings)


def _cell(cells: bytes, start: int, strings: dict[int, str]) -> str:
    (flags,), position, values = CELL_HEADER.unpack_from(cells, start), start + CELL_HEADER.size, {}
    for flag, size in VALUE_SIZES.items():
        if flags & flag:
            values[flag] = cells[position : (position := position + size)]
    if STRING_KEY in values:
        return strings.get(int.from_bytes(values[STRING_KEY], "little"), "")
    if SECONDS in values:
        return (EPOCH + timedelta(seconds=struct.unpack("<d", values[SECONDS])[0])).isoformat()
    return _decimal128(int.from_bytes(values[DECIMAL], "little")) if DECIMAL in values else ""


def _decimal128(bits: int) -> str:
    exponent = (bits >> MANTISSA_BITS & EXPONENT_MASK) - EXPONENT_BIAS
    number = Decimal(bits % 2**MANTISSA_BITS).scaleb(exponent)
    return f"{float(-number if bits >> SIGN_BIT else number):.15g}"
