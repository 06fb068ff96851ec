"""Compares Dropbox paths, which ignore letter case and Unicode form."""

import unicodedata


def is_within(path: str, folder: str | None) -> bool:
    """Whether a path is that of the folder, or of something below it."""
    return bool(folder and f"{_folded(path)}/".startswith(f"{_folded(folder)}/"))


def top_of(path: str) -> str:
    """Return a path's first part, with its leading slash."""
    return "/".join(path.split("/")[:2])


def _folded(path: str) -> str:
    """Return a form of a path that is only for comparing, since Dropbox's lower case differs from Python's."""
    return unicodedata.normalize("NFC", path.casefold())
