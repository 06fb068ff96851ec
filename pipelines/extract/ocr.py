"""Reads pixels, a page at a time, so that a long scan gives as much as `timeout` allows."""

from collections.abc import Callable
from typing import IO

from pipelines.extract import records
from pipelines.extract.effort import Effort, trouble_of
from pipelines.extract.findings import Findings, Trouble
from pipelines.extract.tika_server import FAILURE, Part
from pipelines.parsers import Properties, Unreadable, images, pdf_pages

PDF = "application/pdf"
SCANS, PICTURES = "ocr_of_scans", "ocr_of_pictures"
# Scanners name their make and model too, but only a camera has a lens.
OF_A_CAMERA = ("exif:FNumber", "exif:FocalLength", "exif:ExposureTime", "FNumber", "FocalLength", "ExposureTime")
DRAWINGS = ("image/svg", "image/emf", "image/wmf", "image/vnd.d", "image/cgm")


def is_picture(mime_type: str) -> bool:
    return mime_type.startswith("image/") and not mime_type.startswith(DRAWINGS)


def aid_for(picture: Part | Properties, *, is_illustration: bool = False) -> str:
    """Under which setting a picture is read."""
    return PICTURES if is_illustration or any(name in picture for name in OF_A_CAMERA) else SCANS


def recognize(effort: Effort, file: IO[bytes], found: Findings) -> None:
    try:
        if found.mime_type == PDF and not found.is_troubled_by("encrypted", "failed"):
            _recognize_pdf(effort, file, found)
        elif is_picture(found.mime_type) and _is_on(effort, aid_for(found.properties), found):
            pages = effort.sandboxed(images.pages_for_ocr, file)
            _read(effort, found, pages, lambda page: effort.sandboxed(images.render, file, page))
    except Unreadable as refusal:
        found.trouble = Trouble("truncated", refusal.reason) if found.has_text() else trouble_of(refusal)


def _recognize_pdf(effort: Effort, file: IO[bytes], found: Findings) -> None:
    every_picture = effort.can_use(PICTURES)
    if found.sparse_pages or every_picture:
        pages = effort.sandboxed(
            pdf_pages.pages_for_ocr, file, found.password, found.sparse_pages, every_picture=every_picture
        )
        if pages and _is_on(effort, SCANS, found):
            _read(effort, found, pages, lambda page: effort.sandboxed(pdf_pages.render, file, found.password, page))


def _is_on(effort: Effort, aid: str, found: Findings) -> bool:
    if effort.can_use(aid):
        return True
    if effort.settings.ocr == "none":
        found.note = "Its pixels were not read, since `ocr` is none."
    elif aid == PICTURES and effort.settings.ocr == "scans":
        found.note = "It is a photograph, and those are read only with `ocr: all`."
    else:
        found.note = "To read its pixels, install tesseract-ocr where Tika runs."
    return False


def _read(effort: Effort, found: Findings, pages: list[int], render: Callable[[int], bytes]) -> None:
    for page in pages:
        if len(found.text) > effort.settings.most_characters or effort.is_out_of_time(found, f"OCR of page {page + 1}"):
            return
        png = render(page)
        picture = effort.tika.recognize(png, language=effort.settings.ocr_language, timeout=effort.timeout)[0]
        if FAILURE in picture:
            effort.depend_on("timeout")
            found.fall_short(f"Tesseract failed on page {page + 1}: {records.cause(picture[FAILURE])}")
        found.text += f"\n{records.text_of(picture)}"
