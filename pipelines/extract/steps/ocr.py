"""The step that runs OCR. It takes a page at a time, so that a long scan gives as much as `timeout` allows."""

from collections.abc import Callable, Sequence
from typing import IO

from pipelines.extract.context import ExtractionContext
from pipelines.extract.dependencies import HEIF_DECODER, OCR_OF_PICTURES, OCR_OF_SCANS
from pipelines.extract.result import ParseResult, Problem, Record
from pipelines.extract.text import hyphens, text_layer
from pipelines.extract.tika import response
from pipelines.extract.tika.client import FAILURE
from pipelines.parsers import Properties, Unreadable, heif, images
from pipelines.parsers.pdf import pages as pdf_pages
from pipelines.parsers.pdf import scans

# Scanners name their make and model too, but only a camera has a lens.
CAMERA_PROPERTIES = ("exif:FNumber", "exif:FocalLength", "exif:ExposureTime", "FNumber", "FocalLength", "ExposureTime")
MIN_SCAN_SIDE = 800
DRAWINGS = ("image/svg", "image/emf", "image/wmf", "image/vnd.d", "image/cgm")


def is_picture(mime_type: str) -> bool:
    """Whether a media type is made of pixels, unlike a vector drawing."""
    return mime_type.startswith("image/") and not mime_type.startswith(DRAWINGS)


def tool_for(picture: Record | Properties, *, is_illustration: bool = False) -> str:
    """The kind of OCR that a picture needs: that of scans, or that of photographs and illustrations."""
    return OCR_OF_PICTURES if is_illustration or any(name in picture for name in CAMERA_PROPERTIES) else OCR_OF_SCANS


def may_be_a_scan(picture: Record) -> bool:
    """Whether a picture is as large as a scanned page, and was not taken by a camera."""
    sides = [side for name in ("tiff:ImageWidth", "tiff:ImageLength") for side in response.values(picture, name)[:1]]
    is_large = len(sides) == 2 and all(side.isdecimal() and int(side) >= MIN_SCAN_SIDE for side in sides)
    return is_large and tool_for(picture) == OCR_OF_SCANS


def can_decode(context: ExtractionContext, picture: IO[bytes], result: ParseResult) -> bool:
    """Whether a picture's decoder is installed. If not, the result names the remedy, and waits for the decoder."""
    if not heif.is_heif(picture) or context.dependencies.has(HEIF_DECODER):
        return True
    context.depend_on(HEIF_DECODER)
    result.note = f"HEIC pictures can be read once you install {heif.EXTRA}, which adds pillow-heif."
    if not result.has_text():
        result.problem = Problem("unsupported", result.note)
    return False


def recognize(context: ExtractionContext, file: IO[bytes], result: ParseResult) -> None:
    """Add the text that OCR finds in a PDF or a picture to the result."""
    try:
        if result.mime_type == response.PDF and not result.has_problem("encrypted", "failed"):
            _recognize_pdf(context, file, result)
        elif is_picture(result.mime_type) and is_on(context, tool_for(result.properties), result):
            pages = context.sandboxed(images.pages_for_ocr, file) if can_decode(context, file, result) else []
            _read(context, result, pages, lambda page: context.sandboxed(images.render, file, page))
    except Unreadable as error:
        result.problem = Problem("truncated", error.reason) if result.has_text() else Problem.from_error(error)


def _recognize_pdf(context: ExtractionContext, file: IO[bytes], result: ParseResult) -> None:
    every_picture, (bare, sparse, garbled) = context.can_use(OCR_OF_PICTURES), result.page_faults
    if garbled:
        result.text = text_layer.without_garbage(result.text)
    found = scans.Pages([], [])
    if sparse or every_picture:
        found = context.sandboxed(scans.find, file, result.password, bare, sparse, every_picture=every_picture)
    if not (pages := sorted({*found.scans, *found.illustrated, *garbled})):
        return

    def render(page: int) -> bytes:
        return context.sandboxed(pdf_pages.render, file, result.password, page, with_text=page in garbled)

    if is_on(context, OCR_OF_SCANS, result):
        blank = _read(context, result, pages, render)
        if unread := sorted(blank.intersection(garbled)):
            result.mark_truncated(f"{_garbled(unread)} OCR found no text there either.")
    elif found.scans or garbled:
        result.lacks_ocr = True
        result.note = f"{_garbled(garbled) if garbled else f'{_pages(found.scans)} may be scanned.'} {result.note}"


def _garbled(pages: Sequence[int]) -> str:
    return f"{_pages(pages)} gave garbled text, since a font does not say which letters it shows."


def _pages(numbers: Sequence[int]) -> str:
    return f"Page {min(numbers) + 1}" + (f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else "")


def is_on(context: ExtractionContext, tool: str, result: ParseResult) -> bool:
    """Whether this kind of OCR can be used. If not, the result's note says why."""
    if context.can_use(tool):
        return True
    if context.settings.ocr == "none":
        result.note = "OCR was not run, since `ocr` is set to none."
    elif tool == OCR_OF_PICTURES and context.settings.ocr == "scans":
        result.note = "OCR was not run, since this is a photograph. Set `ocr: all` to read those too."
    else:
        result.note = "OCR was not run, since Tesseract is missing. Install tesseract-ocr where Tika runs."
    return False


def _read(
    context: ExtractionContext, result: ParseResult, pages: list[int], render: Callable[[int], bytes]
) -> set[int]:
    """Add the text of these pages to the result, and return those on which OCR found none."""
    blank = set()
    for page in pages:
        has_enough = len(result.text) > context.settings.max_characters
        if has_enough or context.is_out_of_time(result, f"OCR of page {page + 1}"):
            break
        png = render(page)
        picture = context.tika.recognize(png, language=context.settings.ocr_language, timeout=context.timeout)[0]
        if FAILURE in picture:
            context.depend_on("timeout")
            result.mark_truncated(f"Tesseract failed on page {page + 1}: {response.cause(picture[FAILURE])}")
        if not (text := response.text_of(picture)).strip():
            blank.add(page)
        result.text += f"\n{hyphens.rejoined(text)}"
    return blank
