"""The files that are synced. They are made once, and kept in .cache/bench."""

import hashlib
import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
CACHE = CHECKOUT / ".cache/bench"
PACKAGES = ("r-doc-pdf", "texlive-latex-recommended-doc")
POI, OFFICE_FILES = "libapache-poi-java", (".doc", ".docx", ".ppt", ".pptx", ".xls", ".xlsx")
FILES_IN_A_FOLDER = 500


def _once(name, make):
    if not (folder := CACHE / name).exists():
        shutil.rmtree(unfinished := folder.with_suffix(".part"), ignore_errors=True)
        unfinished.mkdir(parents=True)
        make(unfinished)
        unfinished.rename(folder)
    return folder


def documents():
    """Debian's PDF manuals, the Office files that Apache POI tests with, and the corpus if it is there."""

    def make(folder):
        corpus = Path(os.environ.get("DOCFERRY_CORPUS") or CHECKOUT.parent / "shared/corpus")
        with tempfile.TemporaryDirectory() as unpacked:
            subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=unpacked, check=True)
            for package in Path(unpacked).glob("*.deb"):
                subprocess.run(["dpkg", "-x", package, unpacked], check=True)
            office = (path for path in _source_of(POI, Path(unpacked)).rglob("*") if path.suffix in OFFICE_FILES)
            real = [*sorted(Path(unpacked).glob("usr/**/*.pdf")), *sorted(office), *sorted(corpus.glob("files/*"))]
            for path in (path for path in real if not path.is_symlink()):
                digest = hashlib.sha256(data := path.read_bytes()).hexdigest()[:12]
                if not any(folder.glob(f"{digest}-*")):
                    (folder / f"{digest}-{path.name}").write_bytes(data)

    return _once("real-documents", make)


def _source_of(package, work):
    """Unpack a Debian source package. apt gets lists of its own, since few machines have `deb-src` switched on."""
    for name in ("sources", "lists/partial", "source"):
        (work / name).mkdir(parents=True)
    for path in (*Path("/etc/apt").glob("sources.list"), *Path("/etc/apt/sources.list.d").iterdir()):
        (work / "sources" / path.name).write_text(
            re.sub(r"(?m)^(Types: )?deb\b(?!-).*?(?= [\[h]|$)", r"\1deb-src", path.read_text())
        )
    places = {
        "Etc::sourceparts": work / "sources",
        "Etc::sourcelist": os.devnull,
        "State::lists": work / "lists",
        "Cache": work,
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{name}={place}" for name, place in places.items())]
    for command in (["update"], ["source", "--download-only", package]):
        subprocess.run([*apt, *command], cwd=work, check=True)
    subprocess.run(["tar", "-xf", next(work.glob("*.orig.tar.*")), "-C", work / "source"], check=True)
    return work / "source"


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
