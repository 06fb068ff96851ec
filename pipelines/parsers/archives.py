"""What Tika does not do for an archive: measuring it before it is unpacked, and unlocking a ZIP."""

import bz2
import gzip
import io
import lzma
import shutil
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any

import pyzipper

ZIP = b"PK\x03\x04"
STREAMS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
SIGNATURES = (ZIP, *STREAMS)
LARGEST_IN_MEMORY = 50_000_000
CHUNK = 1 << 20


def unpacked_size(file: IO[bytes], most: int, depth: int) -> int:
    """With the archives within it, to this depth. Counting stops once past `most`, or at damage."""
    start, size = file.read(8), 0
    file.seek(0)
    with suppress(Exception):  # Whatever is wrong with the archive, Tika will say.
        if start.startswith(ZIP):
            archive = zipfile.ZipFile(file)
            size = sum(member.file_size for member in archive.infolist())
            for member in archive.infolist():
                if size <= most and not member.flag_bits & 1:
                    with archive.open(member) as stream:
                        size += _within(stream, most - size, depth)
        for signature, opened in STREAMS.items():
            if start.startswith(signature):
                stream = opened(file)
                size = _within(stream, most, depth)
                while stream.tell() <= most and stream.read(CHUNK):
                    pass
                size += stream.tell()
    return size


def _within(member: IO[bytes], most: int, depth: int) -> int:
    if depth > 1 and (start := member.read(8)).startswith(SIGNATURES):
        return unpacked_size(io.BytesIO(start + member.read(LARGEST_IN_MEMORY)), most, depth - 1)
    return 0


def unlock(file: IO[bytes], copy: IO[bytes], passwords: Sequence[str]) -> int:
    """Write the encrypted members that a password opens into a new archive, and return how many stay locked."""
    locked = 0
    with pyzipper.AESZipFile(file) as archive, zipfile.ZipFile(copy, "w") as unlocked:
        for member in archive.infolist():
            if member.flag_bits & 1 and not member.is_dir():
                if password := next((one for one in passwords if _opens(archive, member, one)), None):
                    with (
                        archive.open(member, pwd=password.encode()) as stream,
                        unlocked.open(member.filename, "w") as to,
                    ):
                        shutil.copyfileobj(stream, to)
                else:
                    locked += 1
    return locked


def _opens(archive: Any, member: Any, password: str) -> bool:
    """To its end, since one wrong password in 256 passes the check at its start."""
    with suppress(Exception), archive.open(member, pwd=password.encode()) as stream:
        while stream.read(CHUNK):
            pass
        return True
    return False
