"""Each writes a copy of a file in a form that Tika can read, and returns whether the file was of its kind."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import msoffcrypto

STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
STRICT_NAMES = {
    b"/extendedProperties": b"/extended-properties",
    b"/customProperties": b"/custom-properties",
    b' t="d"': b' t="str"',  # A cell with a date in ISO form.
}


def from_apple_mail(file: IO[bytes], copy: IO[bytes]) -> bool:
    """Its length in bytes, then the mail, then Mail's own notes."""
    length = file.readline(20).strip()
    return length.isdigit() and copy.write(file.read()[: int(length)]) > 0


def from_strict_ooxml(file: IO[bytes], copy: IO[bytes]) -> bool:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as strict:
        if STRICT_NAMESPACE.search(strict.read("_rels/.rels")):
            with zipfile.ZipFile(copy, "w") as usual:
                for name in strict.namelist():
                    part = strict.read(name)
                    usual.writestr(name, _transitional(part) if name.endswith((".xml", ".rels")) else part)
            return True
    return False


def from_locked_word(file: IO[bytes], copy: IO[bytes], passwords: Sequence[str]) -> bool:
    """Tika tries no password on a .doc."""
    for password in passwords:
        with suppress(Exception):
            document = msoffcrypto.OfficeFile(file)
            document.load_key(password=password)
            document.decrypt(copy)
            return True
    return False


def _transitional(part: bytes) -> bytes:
    for strict, usual in STRICT_NAMES.items():
        part = part.replace(strict, usual)
    return STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
