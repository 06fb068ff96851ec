"""Rewrites files into a form that Tika can read. Each function writes a copy, and returns whether it could."""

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
    b' t="d"': b' t="str"',  # This marks a cell with a date in ISO form.
}


def from_apple_mail(file: IO[bytes], copy: IO[bytes]) -> bool:
    """Copy the mail out of an .emlx file, which holds its length in bytes, the mail, and then Mail's own notes."""
    length = file.readline(20).strip()
    return length.isdigit() and copy.write(file.read()[: int(length)]) > 0


def from_strict_ooxml(file: IO[bytes], copy: IO[bytes]) -> bool:
    """Copy a strict OOXML file as a transitional one, which is the usual kind."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as strict:
        if STRICT_NAMESPACE.search(strict.read("_rels/.rels")):
            with zipfile.ZipFile(copy, "w") as transitional:
                for name in strict.namelist():
                    part = strict.read(name)
                    transitional.writestr(name, _transitional(part) if name.endswith((".xml", ".rels")) else part)
            return True
    return False


def from_locked_word(file: IO[bytes], copy: IO[bytes], passwords: Sequence[str]) -> bool:
    """Decrypt a .doc with the first password that fits. Tika tries no password on that format."""
    for password in passwords:
        with suppress(Exception):
            document = msoffcrypto.OfficeFile(file)
            document.load_key(password=password)
            document.decrypt(copy)
            return True
    return False


def _transitional(part: bytes) -> bytes:
    for strict, transitional in STRICT_NAMES.items():
        part = part.replace(strict, transitional)
    return STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
