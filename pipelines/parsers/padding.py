"""Takes padding out of a file, so that it does not use up the limit on text: white space, and empty cells."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from string import ascii_uppercase
from typing import IO

CHUNK_SIZE = 1 << 20
MAX_NESTING = 3
ZIP_SIGNATURE = b"PK\3\4"
TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".log", ".html", ".htm", ".xhtml")
# The separators of a table in text count too. The second form is UTF-16, in either order of bytes.
LONG_RUN = re.compile(rb"[\s,;]{8,}|(?:[\s,;]\0){8,}+")
EMPTY_CELLS = re.compile(rb"(?:<(?:table:(?:covered-)?table-cell|(?:\w+:)?c)(?:\s[^<>]{0,500})?/>)++")
CELL_ADDRESS = re.compile(rb'(<(?:\w+:)?c\s(?:[^<>]{0,500}?\s)?r=")[A-Z]{1,3}(\d+)"')
COMMENT_ADDRESS = re.compile(rb'(<(?:\w+:)?comment\s(?:[^<>]{0,500}?\s)?ref=")[A-Z]{1,3}\d+"')


def unpadded_text(file: IO[bytes]) -> Iterator[bytes]:
    """Yield a text file in chunks, with long runs of blanks shortened. It works in any encoding."""
    return map(_shortened, iter(partial(file.read, CHUNK_SIZE), b""))


def write_unpadded(file: IO[bytes], copy: IO[bytes]) -> bool:
    """Write a copy without padding, and return whether it could.

    It can for XML and for ZIP files, which Office and OpenDocument files are.
    """
    start = file.read(100)
    file.seek(0)
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        copy.writelines(unpadded_text(file))
        return True
    with suppress(zipfile.BadZipFile, RuntimeError):  # The second is for a locked member, or an unknown compression.
        if start.startswith(ZIP_SIGNATURE):
            _copy_zip(file, copy, MAX_NESTING)
            return True
    return False


def _copy_zip(file: IO[bytes], copy: IO[bytes], levels: int) -> None:
    with zipfile.ZipFile(file) as original, zipfile.ZipFile(copy, "w") as unpadded:
        for entry in original.infolist():
            name = entry.filename.lower()
            with original.open(entry) as member, tempfile.TemporaryFile() as whole:
                shutil.copyfileobj(member, whole)
                is_zip = levels > 1 and zipfile.is_zipfile(whole)
                whole.seek(0)
                with unpadded.open(entry.filename, "w") as target:
                    if name.endswith(".xml"):
                        target.writelines(_unpadded_xml(whole))
                    elif name.endswith(TEXT_SUFFIXES):
                        target.writelines(unpadded_text(whole))
                    elif is_zip:
                        with tempfile.TemporaryFile() as inner:
                            _copy_zip(whole, inner, levels - 1)
                            inner.seek(0)
                            shutil.copyfileobj(inner, target)
                    else:
                        shutil.copyfileobj(whole, target)


def _unpadded_xml(file: IO[bytes]) -> Iterator[bytes]:
    """Yield XML without its empty cells and long runs of blanks.

    Tika writes a tab for each column that a row skips, so cells are moved together, and comments go to column A.
    """
    row, columns, comments = b"", count(), count(1)

    def moved(address: re.Match[bytes]) -> bytes:
        nonlocal row, columns
        if address[2] != row:
            row, columns = address[2], count()
        return b'%b%b%b"' % (address[1], _column_name(next(columns)).encode(), row)

    rest = b""
    while chunk := file.read(CHUNK_SIZE):
        text = rest + chunk
        end = text.rfind(b">", -CHUNK_SIZE) + 1 or len(text)  # Stop after a whole tag, so that none is split.
        closed_up = CELL_ADDRESS.sub(moved, EMPTY_CELLS.sub(b"", _shortened(text[:end])))
        yield COMMENT_ADDRESS.sub(lambda address: b'%bA%d"' % (address[1], next(comments)), closed_up)
        rest = text[end:]
    yield rest


def _column_name(number: int) -> str:
    before, letter = divmod(number, len(ascii_uppercase))
    return (_column_name(before - 1) if before else "") + ascii_uppercase[letter]


def _shortened(text: bytes) -> bytes:
    """Shorten each long run of blanks by an even number of bytes, which keeps UTF-16 aligned."""
    return LONG_RUN.sub(lambda run: run[0][: 2 + len(run[0]) % 2] + run[0][-2:], text)
