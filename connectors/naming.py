"""Puts the names of files and folders into paths and messages."""

from collections.abc import Iterable

MAX_NAMES_SHOWN = 10
SLASH_IN_A_NAME = "\N{DIVISION SLASH}"


def some_of(names: Iterable[str]) -> str:
    """Return the first few names in order, and how many more there are, for one line of a message."""
    ordered = sorted(names, key=str.casefold)
    more = f" and {len(ordered) - MAX_NAMES_SHOWN:,} more" if len(ordered) > MAX_NAMES_SHOWN else ""
    return ", ".join(ordered[:MAX_NAMES_SHOWN]) + more or "none"


def name_in_path(name: str) -> str:
    """Return a name with its slashes replaced, since in a path they would look like folders."""
    return name.replace("/", SLASH_IN_A_NAME)
