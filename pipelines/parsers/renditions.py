"""Encodes the two forms in which a picture leaves the sandbox: a JPEG thumbnail, and a PNG for OCR."""

import base64
import io
from typing import Annotated, Any

from PIL import Image

THUMBNAIL_SIDE = 320
MAX_THUMBNAIL_LENGTH = 20_000
MAX_OCR_SIDE = 5000


class _OnlyJpegData:
    """Makes pydantic refuse any URL but inline JPEG data, since Kibana would fetch it.

    It is written without pydantic, which a parser's process never loads.
    """

    def __get_pydantic_core_schema__(self, *_: object) -> Any:
        return {
            "type": "str",
            "pattern": "^data:image/jpeg;base64,[A-Za-z0-9+/=]+$",
            "max_length": MAX_THUMBNAIL_LENGTH,
        }


Thumbnail = Annotated[str, _OnlyJpegData()]
"""A `data:` URL, which a browser and Kibana both show as it is."""


def thumbnail_of(picture: Image.Image) -> Thumbnail:
    """Encode a picture as a thumbnail, lowering its quality and then its size until it fits."""
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    while True:
        for quality in (75, 45):
            picture.save(jpeg := io.BytesIO(), "JPEG", quality=quality, optimize=True, comment=b"")
            if (
                len(address := f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}")
                <= MAX_THUMBNAIL_LENGTH
            ):
                return address
        picture.thumbnail((max(picture.size) * 3 // 4,) * 2)


def for_ocr(page: Image.Image) -> bytes:
    page.convert("L").save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()
