"""Thumbnails of pictures and PDFs."""

import base64
import io
import random

import pikepdf
import pytest
from PIL import Image

from tests.support.files import PDF_LINES, pdf, saved, zipped


def shown(thumbnail):
    return Image.open(io.BytesIO(base64.b64decode(thumbnail.removeprefix("data:image/jpeg;base64,"))))


def test_a_thumbnail_is_upright_and_small_even_for_noise(extract):
    noise = Image.frombytes("RGB", (400, 320), random.Random(1).randbytes(400 * 320 * 3))
    noise.paste("red", (0, 0, 100, 320))
    (exif := Image.Exif())[0x0112] = 6
    thumbnail = extract(saved(noise, "JPEG", exif=exif, quality=95), ocr="none").thumbnail
    assert len(thumbnail) <= 20_000
    image = shown(thumbnail)
    assert image.height > image.width
    assert image.getpixel((image.width // 2, 9)) == pytest.approx((255, 0, 0), abs=20)


@pytest.mark.parametrize(
    ("image", "kind", "level"),
    [
        (Image.new("RGBA", (50, 50), (0, 0, 0, 0)), "PNG", 255),
        (Image.new("I;16", (50, 50), 32768), "PNG", 128),
        (Image.new("CMYK", (50, 50), (0, 0, 0, 255)), "JPEG", 0),
        *((Image.new("RGB", (50, 50), "grey"), kind, 128) for kind in ("GIF", "TIFF", "WEBP", "BMP")),
    ],
)
def test_pictures_of_any_kind_keep_their_shade(extract, image, kind, level):
    assert shown(extract(saved(image, kind)).thumbnail).convert("L").getpixel((9, 9)) == pytest.approx(level, abs=6)


@pytest.mark.parametrize("engine", ["tika", "pdfium"])
@pytest.mark.parametrize("may_copy", [True, False])
def test_a_pdf_that_forbids_copying_is_read_but_not_shown(extract, engine, may_copy):
    rights = pikepdf.Encryption(user="", owner="owner", allow=pikepdf.Permissions(extract=may_copy))
    content = extract(saved(pdf(PDF_LINES), encryption=rights), pdf_engine=engine)
    assert (content.status, "lifeboat" in content.body, bool(content.thumbnail)) == ("ok", True, may_copy)
    in_an_archive = extract(zipped(drill=saved(pdf(PDF_LINES), encryption=rights)), pdf_engine=engine)
    assert content.may_copy == in_an_archive.may_copy == may_copy
