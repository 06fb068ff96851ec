"""Builds small files of several formats for the tests."""

import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from email.message import EmailMessage

import pikepdf
import pytest
import pyzipper
from PIL import Image, ImageDraw, ImageFont

PDF_LINES = [(11, "Every lifeboat was lowered and raised again, and each of them passed.")] * 3


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(missing != [], reason=f"not installed: {', '.join(missing)}")


def saved(document, *arguments, **options):
    document.save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def zipped(**members):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


def locked_zip(password, **members):
    with pyzipper.AESZipFile(archive := io.BytesIO(), "w", encryption=pyzipper.WZ_AES) as writer:
        writer.setpassword(password.encode())
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


def database(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "crew.db")) as db:
        db.executescript("""PRAGMA journal_mode = WAL; CREATE TABLE "the ""crew" (rank, photo);
            INSERT INTO "the ""crew" VALUES ('boatswain', x'00ff');
            CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) SELECT * FROM n""")
    return path.read_bytes()


def mail(**attachments):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "office@example.com", "crew@example.com", "Papers"
    message["Date"] = "Mon, 06 Jul 2026 09:00:00 +0000"
    message.set_content("See what is attached.")
    for name, data in attachments.items():
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


def picture(words):
    image = Image.new("L", (1200, 200), "white")
    ImageDraw.Draw(image).text((40, 60), words, font=ImageFont.load_default(56))
    return image


def pdf(*pages, **info):
    """Make a PDF. Each page is a picture, or a list of lines as (font size, text)."""
    document = pikepdf.new()
    font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    for lines in pages:
        if isinstance(lines, Image.Image):
            with pikepdf.open(io.BytesIO(saved(lines, "PDF", resolution=200))) as scan:
                document.pages.extend(scan.pages)
                document = pikepdf.open(io.BytesIO(saved(document)))
            continue
        page = document.add_blank_page()
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
        drawn = (f"BT /F {size} Tf 50 {740 - 40 * row} Td ({text}) Tj ET" for row, (size, text) in enumerate(lines))
        page.Contents = document.make_stream("\n".join(drawn).encode())
    for name, value in info.items():
        document.docinfo[f"/{name}"] = value
    return document
