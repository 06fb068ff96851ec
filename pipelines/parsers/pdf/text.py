"""Reads a PDF's text with PDFium, which is several times as fast as Tika."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, BinaryIO, NamedTuple, cast

import pikepdf
import pypdfium2 as pdfium
from pikepdf.models.metadata import decode_pdf_date
from pypdfium2 import raw

from pipelines.parsers import Properties
from pipelines.parsers.pdf.pages import opened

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
TEXTLESS_ANNOTATIONS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


class Pdf(NamedTuple):
    """The text and properties of a PDF."""

    pages: list[str]
    bookmarks: list[str]
    properties: Properties
    was_cut: bool


def read(file: IO[bytes], max_characters: int) -> Pdf | None:
    """Read a PDF. None if it has attachments, a form or comments, which only Tika reads."""
    properties = _properties(file)
    with opened(file) as document:
        if document.count_attachments() or document.get_formtype():
            return None
        pages = []
        for page in document:
            if not all(kind in TEXTLESS_ANNOTATIONS for kind in _annotations(page)):
                return None
            # PDFium joins a word that is hyphenated at the end of a line, and leaves this mark in it.
            pages.append(page.get_textpage().get_text_range().replace("\ufffe", ""))
            page.close()
            if (max_characters := max_characters - len(pages[-1])) < 0:
                break
        bookmarks = [bookmark.get_title() for bookmark in document.get_toc()]
        return Pdf(pages, bookmarks, properties | {"xmpTPg:NPages": [str(len(document))]}, max_characters < 0)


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
