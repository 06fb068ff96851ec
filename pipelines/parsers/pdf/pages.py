"""Renders a PDF's pages with PDFium, for thumbnails and OCR, and finds the large text on its first page."""

import io
import math
import re
import statistics
from collections.abc import Collection, Iterator
from itertools import dropwhile, islice, takewhile
from typing import IO, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from pipelines.parsers.renditions import MAX_OCR_SIDE, THUMBNAIL_SIDE, Thumbnail, for_ocr, thumbnail_of

MAY_COPY = 1 << 4
OCR_SCALE = 300 / 72
LINE = re.compile(r"[^\r\n]+")
MAX_LINES = 200
MAX_TITLE_LINES = 3
LARGE_POINTS = 16
LARGE_RATIO = 1.2
MAX_IN_MEMORY = 50_000_000


class Cover(NamedTuple):
    """What a PDF's first page gives: its first large text, which can serve as a title, and a thumbnail."""

    large_text: str | None
    thumbnail: Thumbnail | None


class _Line(NamedTuple):
    text: str
    size: float


def opened(file: IO[bytes], password: str | None = None) -> pdfium.PdfDocument:
    """Open a PDF. A small one is loaded into memory, since PDFium calls back into Python for each read of a file."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return pdfium.PdfDocument(file.read() if size <= MAX_IN_MEMORY else file, password)


def cover(file: IO[bytes], password: str | None, *, with_thumbnail: bool) -> Cover:
    """Read a PDF's first page. A PDF that forbids copying gets no thumbnail."""
    with opened(file, password) as document:
        document.init_forms()
        page, thumbnail = document[0], None
        if with_thumbnail and raw.FPDF_GetDocUserPermissions(document) & MAY_COPY:
            thumbnail = thumbnail_of(page.render(scale=THUMBNAIL_SIDE / max(page.get_size())).to_pil())
        return Cover(_first_large_text(list(_lines(page.get_textpage()))), thumbnail)


def pages_for_ocr(file: IO[bytes], password: str | None, sparse: Collection[int], *, every_picture: bool) -> list[int]:
    """The pages that are worth OCR, out of the `sparse` ones that have almost no text, or all with `every_picture`.

    A blank page is no scan, and nor is one with just a heading.
    """

    def has_graphics(number: int) -> bool:
        kinds = {mark.type for mark in document[number].get_objects()}
        return raw.FPDF_PAGEOBJ_IMAGE in kinds or (bool(kinds) and raw.FPDF_PAGEOBJ_TEXT not in kinds)

    with opened(file, password) as document:
        return list(filter(has_graphics, range(len(document)) if every_picture else sorted(sparse)))


def render(file: IO[bytes], password: str | None, number: int) -> bytes:
    """One page as a PNG for OCR, without its text layer, which has been read already."""
    with opened(file, password) as document:
        page = document[number]
        for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFPageObj_SetIsActive(text, False)
        scale = min(OCR_SCALE, MAX_OCR_SIDE / max(page.get_size()))
        return for_ocr(page.render(scale=scale, grayscale=True).to_pil())


def _lines(text: pdfium.PdfTextPage) -> Iterator[_Line]:
    """Yield the first lines of a page, each with its font size."""
    matrix = raw.FS_MATRIX()
    for line in islice(LINE.finditer(text.get_text_range()), MAX_LINES):
        letters = [line.start() + place for place, character in enumerate(line[0]) if character.isalnum()]
        if len(letters) > 1:
            # Measure a middle letter, to skip a large initial. Many programs write at one size and scale by the matrix.
            index = raw.FPDFText_GetCharIndexFromTextIndex(text, letters[len(letters) // 2])
            raw.FPDFText_GetMatrix(text, index, matrix)
            yield _Line(line[0], abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d))


def _first_large_text(lines: list[_Line]) -> str | None:
    if not lines:
        return None
    usual = statistics.median(line.size for line in lines for _ in line.text)
    rest = list(dropwhile(lambda line: line.size < min(LARGE_POINTS, usual * LARGE_RATIO), lines))
    title = takewhile(lambda line: math.isclose(line.size, rest[0].size, rel_tol=0.02), rest[:MAX_TITLE_LINES])
    return " ".join(line.text for line in title).replace("\ufffe", "") or None
