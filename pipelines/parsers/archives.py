"""Measures an archive before it is unpacked, and unlocks encrypted ZIPs. Tika does neither."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

ZIP = b"PK\x03\x04"
STREAMS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
HEADER_SIZE = 512
MAX_IN_MEMORY = 50_000_000
CHUNK_SIZE = 1 << 20


def is_archive(start: bytes) -> bool:
    """Whether a file's first bytes are those of a ZIP, tar, gzip, bzip2 or xz file."""
    return start.startswith((ZIP, *STREAMS)) or start[257:].startswith(b"ustar")


def unpacked_size(file: IO[bytes], limit: int, depth: int) -> int:
    """How many bytes an archive unpacks to, with the archives in it down to `depth`.

    Counting stops once it is past `limit`, or at damage.
    """
    size = 0
    with suppress(Exception):  # Whatever is wrong with the archive, Tika will say.
        for member_size, member in _members(file):
            if (size := size + member_size) > limit:
                break
            if member and depth > 1 and is_archive(start := member.read(HEADER_SIZE)):
                size += unpacked_size(io.BytesIO(start + member.read(MAX_IN_MEMORY)), limit - size, depth - 1)
    return size


def _members(file: IO[bytes]) -> Iterator[tuple[int, IO[bytes] | None]]:
    """Yield pairs of a size to add and a stream that may be a nested archive."""
    start = file.read(HEADER_SIZE)
    file.seek(0)
    if start.startswith(ZIP):
        archive = zipfile.ZipFile(file)
        yield sum(member.file_size for member in archive.infolist()), None
        yield from ((0, archive.open(member)) for member in archive.infolist() if not member.flag_bits & 1)
        return
    stream = next((opened(file) for signature, opened in STREAMS.items() if start.startswith(signature)), file)
    is_tar = stream.read(HEADER_SIZE)[257:].startswith(b"ustar")
    stream.seek(0)
    if is_tar:  # By what it declares, since a sparse member is larger than all the bytes that hold it.
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            yield from ((member.size, tar.extractfile(member) if member.isfile() else None) for member in tar)
    else:
        yield 0, stream
        yield stream.tell(), None
        yield from ((len(chunk), None) for chunk in iter(lambda: stream.read(CHUNK_SIZE), b""))


def unlock(file: IO[bytes], copy: IO[bytes], passwords: Sequence[str]) -> int:
    """Write the encrypted members that a password opens into a new archive, and return how many stay locked."""
    import pyzipper  # Few files need it, and its ciphers take long to load in every parser's process.

    locked = 0
    with pyzipper.AESZipFile(file) as archive, zipfile.ZipFile(copy, "w") as unlocked:
        for member in archive.infolist():
            if member.flag_bits & 1 and not member.is_dir():
                if password := next((one for one in passwords if _is_password(archive, member, one)), None):
                    with (
                        archive.open(member, pwd=password.encode()) as stream,
                        unlocked.open(member.filename, "w") as to,
                    ):
                        shutil.copyfileobj(stream, to)
                else:
                    locked += 1
    return locked


def _is_password(archive: Any, member: Any, password: str) -> bool:
    """Whether a password opens a member. It is read in full, since 1 wrong password in 256 passes the first check."""
    with suppress(Exception), archive.open(member, pwd=password.encode()) as stream:
        while stream.read(CHUNK_SIZE):
            pass
        return True
    return False
