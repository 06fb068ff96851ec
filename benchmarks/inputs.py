"""The files that are synced. They are made once, and kept in .cache/bench."""

import hashlib
import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import openpyxl
import pptx

CHECKOUT = Path(__file__).parent.parent
CACHE = CHECKOUT / ".cache/bench"
PACKAGES = ("r-doc-pdf", "texlive-latex-recommended-doc")
OFFICE_FILES = 600
FILES_IN_A_FOLDER = 500


def _once(name, make):
    if not (folder := CACHE / name).exists():
        shutil.rmtree(unfinished := folder.with_suffix(".part"), ignore_errors=True)
        unfinished.mkdir(parents=True)
        make(unfinished)
        unfinished.rename(folder)
    return folder


def documents():
    """Debian's PDFs, the corpus if it is there, and generated Office files, no two alike."""

    def make(folder):
        corpus = Path(os.environ.get("DOCFERRY_CORPUS") or CHECKOUT.parent / "shared/corpus")
        with tempfile.TemporaryDirectory() as unpacked:
            subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=unpacked, check=True)
            for package in Path(unpacked).glob("*.deb"):
                subprocess.run(["dpkg", "-x", package, unpacked], check=True)
            real = [*sorted(Path(unpacked).rglob("*.pdf")), *sorted(corpus.glob("files/*"))]
            for path in (path for path in real if not path.is_symlink()):
                digest = hashlib.sha256(data := path.read_bytes()).hexdigest()[:12]
                if not any(folder.glob(f"{digest}-*")):
                    (folder / f"{digest}-{path.name}").write_bytes(data)
        for number in range(OFFICE_FILES):
            (_letter, _workbook, _slides)[number % 3](Prose(number), folder / f"office-{number}")

    return _once("documents", make)


def small_files(count):
    def make(folder):
        prose = Prose(count)
        for number in range(count):
            (parent := folder / str(number // FILES_IN_A_FOLDER)).mkdir(exist_ok=True)
            (parent / f"{number}.txt").write_text(f"Note {number}\n{prose.words(30)}\n")

    return _once(f"small-{count}", make)


class Prose(random.Random):
    """The words of the licence, each as often as it stands there."""

    WORDS = re.findall(r"[A-Za-z]{2,}", (CHECKOUT / "LICENSE").read_text())

    def words(self, count):
        return " ".join(self.choices(self.WORDS, k=count))


def _letter(prose, stem):
    document = docx.Document()
    for _ in range(prose.randint(1, 20)):
        document.add_heading(prose.words(4))
        for _ in range(4):
            document.add_paragraph(prose.words(70))
    document.save(f"{stem}.docx")


def _workbook(prose, stem):
    book = openpyxl.Workbook()
    for _ in range(prose.randint(10, 500)):
        book.active.append([prose.words(3), prose.words(1), *(prose.randrange(10_000) for _ in range(4))])
    book.save(f"{stem}.xlsx")


def _slides(prose, stem):
    deck = pptx.Presentation()
    for _ in range(prose.randint(3, 20)):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = prose.words(4), prose.words(40)
    deck.save(f"{stem}.pptx")
