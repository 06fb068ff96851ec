"""Makes thumbnails of pictures, and renders them for OCR, with Pillow."""

from typing import IO

from PIL import Image, ImageOps, UnidentifiedImageError

from pipelines.parsers import Unreadable, heif
from pipelines.parsers.renditions import MAX_OCR_SIDE, THUMBNAIL_SIDE, Thumbnail, for_ocr, thumbnail_of

# Pillow knows more, but it would hand EPS to Ghostscript, and mistakes other files for formats with no signature.
FORMATS = ["JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP", "AVIF", "JPEG2000", "PSD", "ICO", "PCX", "PPM", "SUN"]
MAX_PIXELS = 100_000_000
MIN_OCR_PIXELS = 10_000  # A smaller picture is an icon.

Image.MAX_IMAGE_PIXELS = None  # `_upright` applies our own limit, after it has told a JPEG to decode smaller.


def thumbnail(file: IO[bytes]) -> Thumbnail | None:
    """The picture's thumbnail. None if its format is not one that we open."""
    image = _open(file)
    return thumbnail_of(_upright(image, THUMBNAIL_SIDE)) if image else None


def pages_for_ocr(file: IO[bytes]) -> list[int]:
    """The pages that are worth OCR: every page of a TIFF, the first of any other picture, and none of an icon."""
    if not (image := _open(file)) or image.width * image.height < MIN_OCR_PIXELS:
        return []
    return list(range(getattr(image, "n_frames", 1) if image.format == "TIFF" else 1))


def render(file: IO[bytes], page: int) -> bytes:
    """One page of a picture, as a PNG for OCR."""
    image = Image.open(file, formats=_formats_for(file))
    if page:
        image.seek(page)
    return for_ocr(_upright(image, MAX_OCR_SIDE))


def _open(file: IO[bytes]) -> Image.Image | None:
    try:
        return Image.open(file, formats=_formats_for(file))
    except UnidentifiedImageError:
        return None


def _formats_for(file: IO[bytes]) -> list[str]:
    """The formats to try. The HEIF decoder is loaded only now, since it may have been installed after we started."""
    if not heif.is_heif(file):
        return FORMATS
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return ["HEIF", *FORMATS]


def _upright(image: Image.Image, side: int) -> Image.Image:
    """The picture turned as a viewer shows it, on a white background, and with no side longer than `side`."""
    width, height = image.size
    image.draft(None, (side, side))
    if image.width * image.height > MAX_PIXELS:
        limit = f"{MAX_PIXELS // 10**6} megapixels"
        raise Unreadable(f"The picture has {width:,} by {height:,} pixels, and the limit is {limit}.", "too_large")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # A plain conversion would clip these 16-bit levels to white.
        image = image.convert("I").point(lambda level: level / 256)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L", "I", "F") else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image.thumbnail((side, side))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image
