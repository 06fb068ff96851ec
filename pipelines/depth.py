"""The limit on a path's depth. A document lists every folder above it, so nested folders cost their depth squared."""

MAX_DEPTH = 128
"""The most names in a path. A folder this deep is indexed, and nothing in it."""


def depth_of(path: str) -> int:
    """How many names an absolute path has."""
    return path.count("/")
