"""Titles, properties, fields and thumbnails."""

import base64
import io
import random

import docx
import openpyxl
import pikepdf
import pytest
from PIL import Image

from pipelines.extract.fields import public_fields
from pipelines.extract.properties import normalized
from tests.support.files import pdf, saved

SMALL = (10, "All vessels report to the harbour office before they leave, and again on their return.")
COVER = [(9, "Internal"), (24, "Rules of the"), (24, "harbour"), SMALL, (30, "Later and larger"), SMALL]
PAGE = b"""<html lang="en-GB"><head><title>Timetable</title><meta name="Keywords" content="ferry, summer"></head><body>
    <h1>Sailings</h1><h3>On <b>Sun</b>days</h3><img alt="The quay at dawn"><map><area alt="North pier"></map>
    <meta name="department" content="Operations"><![odd section]>
    <META name="outer">before <META name="inner">within</META> after</META> outside</body></html>"""
XML = b"""<?xml version="1.0"?><fleet xmlns="urn:example" xmlns:x="urn:extra">
    <ship id="A7"><name>Tern <b>II</b></name><x:port>Oban</x:port></ship>
    <ship id="B2"><name>Skua</name></ship></fleet>"""


def workbook(title=None):
    book = openpyxl.Workbook()
    book.active.title, book.active["A1"], book.properties.title = "Fuel & oil", "diesel", title
    return saved(book)


def shown(thumbnail):
    return Image.open(io.BytesIO(base64.b64decode(thumbnail.removeprefix("data:image/jpeg;base64,"))))


@pytest.mark.parametrize(
    ("data", "name", "title"),
    [
        (saved(pdf(COVER, Title="Stored")), "rules.pdf", "Stored"),
        (saved(pdf(COVER, Title="Rules. Part 2")), "rules.pdf", "Rules. Part 2"),
        *(
            (saved(pdf(COVER, Title=repeat)), "rules.pdf", "Rules of the harbour")
            for repeat in ("", "x", "RULES", "rules.pdf", "Microsoft Word - rules.doc", "C:\\Office\\rules.docx")
        ),
        (saved(pdf([SMALL, SMALL])), "rules.pdf", "rules.pdf"),
        (workbook(), "costs.xlsx", "Fuel & oil"),
        (workbook("Costs of 2026"), "costs.xlsx", "Costs of 2026"),
        (b"\n=======\n  Minutes of the board \r\nPresent: all", "minutes.txt", "Minutes of the board"),
        (("港" * 40).encode(), "port.txt", "港" * 23),
        (b"<html><title>x</title><p>words", "page.html", "page.html"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_titles(extract, data, name, title):
    assert public_fields(extract(data), name)["title"] == title


def test_the_common_properties_have_fields_of_their_own(extract):
    (document := docx.Document()).add_paragraph("Alle Schiffe melden sich vor der Abfahrt im Hafenbüro. " * 9)
    core = document.core_properties
    core.author, core.subject, core.keywords, core.comments, core.category = "Office", "Rules", "a, b", "", "Notices"

    fields = public_fields(extract(saved(document)), "rules.docx")

    assert [fields[name] for name in ("author", "subject", "keywords", "language")] == ["Office", "Rules", "a, b", "de"]
    assert (fields["authored_at"], fields["page_count"]) == (core.created.isoformat(), 1)
    assert fields["description"] == fields["body"][:200].rstrip()
    assert "Notices" in fields["properties"]
    assert "tika" not in str(fields["properties"]).lower()


@pytest.mark.parametrize("date", ["", "0000-00-00T00:00:00", "last Tuesday", "+99999-01-01", "1601-01-01T00:00:00Z"])
def test_an_unusable_date_is_left_out(date):
    assert "authored_at" not in normalized({"dcterms:created": [date]})[0]
    assert normalized({"dcterms:created": [date, "2026:07:06 09:00:00"]})[0]["authored_at"] == [
        "2026-07-06T09:00:00+00:00"
    ]


def test_every_property_of_a_web_page_and_of_xml_can_be_a_field(rig, folder):
    names = ("department", "outer", "inner", "img.alt", "area.alt", "h3", "keywords")
    fields = {name.replace(".", "_"): name for name in names}
    fields |= {"ids": {"xpath": "ship/@id"}, "first": {"xpath": "/fleet/ship[1]/name"}, "port": {"xpath": "//x:port"}}
    rig.add(folder, extraction={"fields": fields}).write("/page.html", PAGE)
    folder.write("/fleet.xml", XML)

    rig.sync()

    page, fleet = rig.files()["/page.html"], rig.files()["/fleet.xml"]
    assert page["fields"] == {
        "department": "Operations",
        "outer": "before within after",
        "inner": "within",
        "img_alt": "The quay at dawn",
        "area_alt": "North pier",
        "h3": "On Sundays",
        "keywords": "ferry, summer",
    }
    assert (page["body"], page["language"]) == ("Sailings On Sundays before within after outside", "en")
    assert fleet["fields"] == {"ids": ["A7", "B2"], "first": "Tern II", "port": "Oban"}
    assert (fleet["body"], rig.search("B2")) == ("Tern II Oban Skua", ["/fleet.xml"])


def test_a_field_is_searchable_or_stored_or_both(rig, folder):
    fields = {
        "both": "department",
        "kept": {"property": "img.alt", "searchable": False},
        "found": {"property": "area.alt", "stored": False},
    }
    rig.add(folder, extraction={"fields": fields}).write("/page.html", PAGE)
    rig.sync()
    assert rig.run("rebuild", "files").returncode == 0

    def finds(name, word):
        query = {"query": {"match": {f"fields.{name}": word}}}
        return bool(rig.request("POST", "/{}-files/_search", query)["hits"]["hits"]), bool(rig.search(word))

    assert rig.files()["/page.html"]["fields"].keys() == {"both", "kept"}
    assert finds("both", "operations") == finds("found", "pier") == (True, True)
    assert finds("kept", "quay") == (False, False)


def test_all_is_searchable_with_no_setting_and_adds_no_field(rig, folder):
    rig.add(folder).write("/page.html", PAGE)
    rig.sync()
    mapping = rig.request("GET", "/{}-files/_mapping")
    for number in range(200):
        folder.write(f"/{number}.html", f'<html><meta name="a..b{number}." content="value{number}"><p>text'.encode())

    rig.sync()

    assert all(rig.search(word) == ["/page.html"] for word in ("operations", "quay", "pier", "within", "summer"))
    assert rig.search("value177") == ["/177.html"]
    assert rig.request("GET", "/{}-files/_mapping") == mapping


def test_titles_and_headings_rank_above_body_text(rig, folder):
    rig.add(folder)
    for name, words in {"c": "mooring rope tide", "b": "rope mooring tide", "a": "rope tide mooring"}.items():
        folder.write(f"/{name}.html", "<html><title>{}</title><h2>{}</h2><p>{}".format(*words.split()).encode())

    rig.sync()

    assert rig.search("mooring") == ["/c.html", "/b.html", "/a.html"]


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

    content = extract(saved(pdf(COVER), encryption=rights), pdf_engine=engine)

    assert (content.status, "harbour office" in content.body, bool(content.thumbnail)) == ("ok", True, may_copy)
