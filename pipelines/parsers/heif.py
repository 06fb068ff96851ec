"""Recognizes HEIC and other HEIF pictures. Their decoder, pillow-heif, is optional, since its wheels are GPL."""

from importlib.util import find_spec
from typing import IO

EXTRA = "docferry[heif]"
BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs", b"mif1", b"msf1")


def is_installed() -> bool:
    """Whether pillow-heif is installed. This does not load it."""
    return find_spec("pillow_heif") is not None


def is_heif(file: IO[bytes]) -> bool:
    """Whether a file starts as a HEIF picture does. The file is left at its start."""
    file.seek(0)
    start = file.read(12)
    file.seek(0)
    return start[4:8] == b"ftyp" and start[8:] in BRANDS
