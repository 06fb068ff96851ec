"""Reads a PDF's text with PDFium, which is several times as fast as Tika."""

import ctypes
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import IO, BinaryIO, NamedTuple, cast

import pikepdf
import pypdfium2 as pdfium
from pikepdf.models.metadata import PdfMetadata, decode_pdf_date
from pypdfium2 import raw

from pipelines.parsers import Properties
from pipelines.parsers.pdf.accents import text_with_accents
from pipelines.parsers.pdf.pages import RIGHT_TO_LEFT, may_copy, opened

# Properties get Tika's names, so that one `fields` setting serves both engines.
FROM_INFO = {
    "/Title": ("dc:title", "pdf:docinfo:title"),
    "/Author": ("dc:creator", "pdf:docinfo:creator"),
    "/Subject": ("pdf:docinfo:subject",),
    "/Keywords": ("pdf:docinfo:keywords",),
    "/Creator": ("xmp:CreatorTool", "pdf:docinfo:creator_tool"),
    "/Producer": ("pdf:producer", "pdf:docinfo:producer"),
    "/CreationDate": ("dcterms:created", "pdf:docinfo:created"),
    "/ModDate": ("dcterms:modified", "pdf:docinfo:modified"),
}
# A PDF may have these in XMP alone, as it should from version 2 on.
FROM_XMP = {"xmp:CreateDate": "dcterms:created", "xmp:ModifyDate": "dcterms:modified", "pdf:Keywords": "meta:keyword"}
XMP_PREFIXES = ("dc", "pdf", "pdfaid", "xmp", "xmpMM")
SAMPLE_SIZE = 30
MAX_ADDRESS_SIZE = 2048
TEXTLESS_ANNOTATIONS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


class Pdf(NamedTuple):
    """The text and properties of a PDF."""

    pages: list[str]
    unmapped_shares: list[float]
    """For each page, the share of its characters that their font does not map to Unicode."""
    other_texts: list[str]
    """The titles of its bookmarks, and the addresses of its links."""
    properties: Properties
    was_cut: bool
    may_copy: bool


def read(file: IO[bytes], max_characters: int) -> Pdf | None:
    """Read a PDF. None if Tika must read it.

    Only Tika reads attachments, forms and comments, and keeps in order the letters of Arabic or Hebrew ligatures and
    the words of a page that is upside down.
    """
    with pikepdf.open(cast(BinaryIO, file), inherit_page_attributes=False) as pdf:
        if any("/AF" in holder for holder in (pdf.Root, *pdf.pages)):  # PDFium counts no such attachments.
            return None
        properties = _properties(pdf)
    with opened(file) as document:
        if document.count_attachments() or document.get_formtype():
            return None
        pages, unmapped_shares, addresses = [], [], dict[str, None]()
        for page in document:
            if page.get_rotation() == 180 or not all(kind in TEXTLESS_ANNOTATIONS for kind in _annotations(page)):
                return None
            text = page.get_textpage()
            # PDFium puts this mark in place of any hyphen at the end of a line, whether or not it belongs to the word.
            pages.append(text_with_accents(text).replace("\ufffe", "-\n"))
            if RIGHT_TO_LEFT.search(pages[-1]):
                return None
            unmapped_shares.append(_unmapped_share(text))
            addresses |= dict.fromkeys(_addresses(document, page))
            page.close()
            if (max_characters := max_characters - len(pages[-1])) < 0:
                break
        bookmarks = [bookmark.get_title() for bookmark in document.get_toc()]
        properties["xmpTPg:NPages"] = [str(len(document))]
        return Pdf(pages, unmapped_shares, [*bookmarks, *addresses], properties, max_characters < 0, may_copy(document))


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


def _addresses(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    """Yield where a page's links lead, if that is out of the document."""
    position, link, address = ctypes.c_int(), raw.FPDF_LINK(), ctypes.create_string_buffer(MAX_ADDRESS_SIZE)
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and 0 < raw.FPDFAction_GetURIPath(document, action, address, MAX_ADDRESS_SIZE) <= MAX_ADDRESS_SIZE:
            yield address.value.decode(errors="replace")


def _properties(pdf: pikepdf.Pdf) -> Properties:
    """Read a PDF's properties with pikepdf, since PDFium can list neither custom ones nor XMP."""
    properties: Properties = {}
    for key, entry in pdf.docinfo.items():
        value = _as_text(entry)
        if key.endswith("Date"):
            with suppress(ValueError):
                value = decode_pdf_date(value.rstrip("'")).isoformat().replace("+00:00", "Z")
        if value:
            properties |= {name: [value] for name in FROM_INFO.get(key, [f"pdf:docinfo:custom:{key[1:]}"])}
    if "/Lang" in pdf.Root:
        properties["dc:language"] = [str(pdf.Root.Lang)]
    xmp = dict(_xmp(pdf.open_metadata())) if "/Metadata" in pdf.Root else {}
    return {FROM_XMP[name]: xmp[name] for name in FROM_XMP.keys() & xmp.keys()} | properties | xmp


def _as_text(entry: object) -> str:
    if isinstance(entry, pikepdf.Name):
        return str(entry)[1:]
    return str(entry) if isinstance(entry, pikepdf.String | int | Decimal) else ""


def _xmp(metadata: PdfMetadata) -> Iterator[tuple[str, list[str]]]:
    for key, value in metadata.items():
        namespace, _, name = key.removeprefix("{").partition("}")
        values = [str(one) for one in (value if isinstance(value, list | set) else [value]) if one and str(one).strip()]
        if (prefix := PdfMetadata.REVERSE_NS.get(namespace)) in XMP_PREFIXES and values:
            yield f"{prefix}:{name}", values
