"""A short fingerprint that similar texts mostly share (a bottom-k MinHash)."""

import heapq
import re
import zlib
from itertools import pairwise

MAX_CHARACTERS = 100_000
SAMPLE_SIZE = 32


def sketch_of(text: str) -> str:
    """Return the lowest hashes of the text's pairs of words."""
    words = re.findall(r"\w+", text[:MAX_CHARACTERS].casefold())
    hashes = {zlib.crc32(" ".join(pair).encode()) for pair in pairwise(words)}
    return " ".join(f"{one & 0xFFFF:x}" for one in heapq.nsmallest(SAMPLE_SIZE, hashes))


def are_similar(sketch: str, other: str, min_overlap: float = 0.6) -> bool:
    ours, theirs = set(sketch.split()), set(other.split())
    return bool(ours) and len(ours & theirs) >= min_overlap * max(len(ours), len(theirs))
