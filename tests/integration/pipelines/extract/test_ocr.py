"""OCR of scans, photographs and illustrations."""

import io

import docx
import pytest
from PIL import Image

from pipelines.extract.tika.pool import Tika
from tests.support.files import PDF_LINES, mail, needs, pdf, picture, saved


def photograph():
    (exif := Image.Exif()).get_ifd(0x8769)[0x829D] = 2.8  # The f-number.
    exif[0x0112] = 6  # To be turned to the right.
    return saved(picture("Harbour tariff").rotate(90, expand=True), "JPEG", exif=exif)


def illustrated():
    (document := docx.Document()).add_picture(io.BytesIO(saved(picture("Harbour tariff"), "PNG")))
    return saved(document)


@needs("tesseract")
@pytest.mark.parametrize(
    ("make", "modes"),
    [
        (lambda: saved(pdf(PDF_LINES, picture("Harbour tariff"))), {"scans", "all"}),
        (lambda: mail(scan=saved(pdf(picture("Harbour tariff")))), {"scans", "all"}),
        (
            lambda: saved(picture("One"), "TIFF", save_all=True, append_images=[picture("Harbour tariff")]),
            {"scans", "all"},
        ),
        (photograph, {"all"}),
        (illustrated, {"all"}),
    ],
)
def test_each_mode_of_ocr_reads_only_its_kinds_of_picture(extract, make, modes):
    data = make()

    bodies = {mode: extract(data, ocr=mode).body or "" for mode in ("none", "scans", "all")}
    assert {mode for mode, body in bodies.items() if "Harbour tariff" in body} == modes
    assert len({body.count("lifeboat") for body in bodies.values()}) == 1


@needs("tesseract")
def test_a_long_scan_gives_what_time_allows(extract, monkeypatch):
    recognize = Tika.recognize

    def and_then_time_is_up(*arguments, **options):
        monkeypatch.setattr("pipelines.extract.context.ExtractionContext.seconds_left", 0)
        return recognize(*arguments, **options)

    monkeypatch.setattr(Tika, "recognize", and_then_time_is_up)
    content = extract(saved(pdf(picture("Harbour tariff"), picture("Second sheet"))))
    assert (content.status, content.body) == ("truncated", "Harbour tariff")
    assert "page 2" in content.reason


@needs("tesseract")
def test_a_language_that_tesseract_lacks_stops_the_job_and_blames_no_file(rig, folder):
    rig.add(folder, extraction={"ocr_language": "eng+xyz"}).write("/scan.png", saved(picture("Harbour"), "PNG"))
    assert "tesseract-ocr-xyz" in rig.try_sync().error
    assert rig.statuses() == {"/scan.png": "pending"}


@needs("tesseract")
def test_attachments_that_share_a_name_are_all_read(extract):
    twice = mail(first=saved(pdf(picture("Harbour tariff"))), other=saved(pdf(picture("Second sheet"))))
    content = extract(twice.replace(b'"first"', b'"a.pdf"').replace(b'"other"', b'"a.pdf"'))
    assert (content.status, "Harbour tariff" in content.body, "Second sheet" in content.body) == ("ok", True, True)
