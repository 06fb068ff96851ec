"""Tells which pages of a PDF may hold text as a picture."""

import io
import zlib
from collections import Counter
from collections.abc import Collection
from typing import IO, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from pipelines.parsers.pdf.pages import MAX_IN_MEMORY, opened

MIN_SCAN_SHARE = 0.5  # Pictures that cover less of a page with text on it are illustrations.
MAX_STAMP_LINES = 10


class Pages(NamedTuple):
    """The pages that are worth OCR, counted from 0."""

    scans: list[int]
    """Pages whose content is a picture, so that their text is missing until OCR has read them."""
    illustrated: list[int]
    """Pages that have a picture beside their text, such as a logo, or behind it."""


def find(
    file: IO[bytes], password: str | None, bare: Collection[int], sparse: Collection[int], *, every_picture: bool
) -> Pages:
    """Find the scans among the `sparse` pages, whose text may be only a stamp.

    A smaller picture counts on the `bare` pages, which have almost no text, or on any page with `every_picture`.
    """
    found, covering = Pages([], []), {}
    if not _may_have_pictures(file):
        sparse = bare  # Loading a page is slow, and a slide show has hundreds of sparse ones.
    with opened(file, password) as document:
        for number in range(len(document)) if every_picture else sorted(sparse):
            objects = list((page := document[number]).get_objects())
            kinds = {one.type for one in objects}
            if number in bare and kinds and raw.FPDF_PAGEOBJ_TEXT not in kinds:
                found.scans.append(number)
            elif number in sparse and _is_covered(page, objects) and (number in bare or not _has_hidden_text(objects)):
                covering[number] = _checksum(objects)
            elif raw.FPDF_PAGEOBJ_IMAGE in kinds and (every_picture or number in bare):
                found.illustrated.append(number)
            page.close()
    # A picture that covers several pages is their background, as on slides, and it is enough to read it once.
    uses, seen = Counter(covering.values()), set()
    for number, picture in covering.items():
        if uses[picture] == 1:
            found.scans.append(number)
        elif picture not in seen or every_picture:
            found.illustrated.append(number)
        seen.add(picture)
    return found


def _may_have_pictures(file: IO[bytes]) -> bool:
    """Whether a PDF names a picture. The header of a picture is never compressed or encrypted."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size > MAX_IN_MEMORY or b"/Image" in file.read()


def _is_covered(page: pdfium.PdfPage, objects: list[pdfium.PdfObject]) -> bool:
    """Whether pictures cover most of a page. They are added up, since some scanners cut a page into strips."""
    area = sum(_area(one) for one in objects if one.type == raw.FPDF_PAGEOBJ_IMAGE)
    return bool(area >= MIN_SCAN_SHARE * page.get_width() * page.get_height())


def _area(drawn: pdfium.PdfObject | None) -> float:
    """The area of a picture, which is a unit square scaled by its own matrix and by those of the forms around it."""
    if drawn is None:
        return 1
    matrix = drawn.get_matrix()
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c) * _area(drawn.container))


def _has_hidden_text(objects: list[pdfium.PdfObject]) -> bool:
    """Whether a scanner has run OCR already. It leaves its text invisible, or underneath the picture."""
    first = next(one for one in objects if one.type in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE))
    texts = [one for one in objects if one.type == raw.FPDF_PAGEOBJ_TEXT]
    is_underneath = first.type == raw.FPDF_PAGEOBJ_TEXT and len(texts) > MAX_STAMP_LINES
    return is_underneath or raw.FPDF_TEXTRENDERMODE_INVISIBLE in map(raw.FPDFTextObj_GetTextRenderMode, texts)


def _checksum(objects: list[pdfium.PdfObject]) -> tuple[int, ...]:
    return tuple(zlib.crc32(one.get_data()) for one in objects if one.type == raw.FPDF_PAGEOBJ_IMAGE)
