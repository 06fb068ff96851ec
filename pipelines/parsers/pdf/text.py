"""Reads a PDF's text with PDFium, which is several times as fast as Tika."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, BinaryIO, NamedTuple, cast

import pikepdf
import pypdfium2 as pdfium
from pikepdf.models.metadata import decode_pdf_date
from pypdfium2 import raw

from pipelines.parsers import Properties
from pipelines.parsers.pdf.pages import RIGHT_TO_LEFT, may_copy, opened

# Properties get Tika's names, so that one `fields` setting serves both engines.
FROM_INFO = {
    "/Title": "dc:title",
    "/Author": "dc:creator",
    "/Subject": "pdf:docinfo:subject",
    "/Keywords": "pdf:docinfo:keywords",
    "/Creator": "xmp:CreatorTool",
    "/Producer": "pdf:producer",
    "/CreationDate": "dcterms:created",
    "/ModDate": "dcterms:modified",
}
DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
SAMPLE_SIZE = 30
TEXTLESS_ANNOTATIONS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


class Pdf(NamedTuple):
    """The text and properties of a PDF."""

    pages: list[str]
    unmapped_shares: list[float]
    """For each page, the share of its characters that their font does not map to Unicode."""
    bookmarks: list[str]
    properties: Properties
    was_cut: bool
    may_copy: bool


def read(file: IO[bytes], max_characters: int) -> Pdf | None:
    """Read a PDF. None if Tika must read it.

    Only Tika reads attachments, forms and comments, and keeps the letters of Arabic or Hebrew ligatures in order.
    """
    properties = _properties(file)
    with opened(file) as document:
        if document.count_attachments() or document.get_formtype():
            return None
        pages, unmapped_shares = [], []
        for page in document:
            if not all(kind in TEXTLESS_ANNOTATIONS for kind in _annotations(page)):
                return None
            text = page.get_textpage()
            # PDFium puts this mark in place of any hyphen at the end of a line, whether or not it belongs to the word.
            pages.append(text.get_text_range().replace("\ufffe", "-\n"))
            if RIGHT_TO_LEFT.search(pages[-1]):
                return None
            unmapped_shares.append(_unmapped_share(text))
            page.close()
            if (max_characters := max_characters - len(pages[-1])) < 0:
                break
        bookmarks = [bookmark.get_title() for bookmark in document.get_toc()]
        properties["xmpTPg:NPages"] = [str(len(document))]
        return Pdf(pages, unmapped_shares, bookmarks, properties, max_characters < 0, may_copy(document))


def _unmapped_share(text: pdfium.PdfTextPage) -> float:
    count = text.count_chars()
    sample = range(0, count, count // SAMPLE_SIZE + 1)
    return sum(raw.FPDFText_HasUnicodeMapError(text, index) == 1 for index in sample) / max(len(sample), 1)


def _annotations(page: pdfium.PdfPage) -> Iterator[int]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        yield kind


def _properties(file: IO[bytes]) -> Properties:
    """Read a PDF's properties with pikepdf, since PDFium can list neither custom ones nor XMP."""
    properties: Properties = {}
    with pikepdf.open(cast(BinaryIO, file), inherit_page_attributes=False) as pdf:
        for key, entry in pdf.docinfo.items():
            value = str(entry) if isinstance(entry, pikepdf.String) else ""
            if key.endswith("Date"):
                with suppress(ValueError):
                    value = decode_pdf_date(value).isoformat()
            properties[FROM_INFO.get(key, f"pdf:docinfo:custom:{key[1:]}")] = [value]
        if "/Lang" in pdf.Root:
            properties["dc:language"] = [str(pdf.Root.Lang)]
        if "/Metadata" in pdf.Root:
            for name, values in pdf.open_metadata().items():
                if name.startswith(DUBLIN_CORE) and values:
                    listed = [values] if isinstance(values, str) else [str(value) for value in values if value]
                    properties[name.replace(DUBLIN_CORE, "dc:")] = listed
    return properties
