"""Puts the names of files and folders into paths and messages."""

from collections.abc import Iterable

MAX_NAMES_SHOWN = 10
MAX_EXAMPLES = 3
SLASH_IN_A_NAME = "\N{DIVISION SLASH}"


def some_of(names: Iterable[str]) -> str:
    """Return the first few names in order, and how many more there are, for one line of a message."""
    ordered = sorted(names, key=str.casefold)
    more = f" and {len(ordered) - MAX_NAMES_SHOWN:,} more" if len(ordered) > MAX_NAMES_SHOWN else ""
    return ", ".join(ordered[:MAX_NAMES_SHOWN]) + more or "none"


def name_in_path(name: str) -> str:
    """Return a name with its slashes replaced, since in a path they would look like folders."""
    return name.replace("/", SLASH_IN_A_NAME)


class Examples:
    """Counts paths for a message, and keeps only the first few."""

    def __init__(self) -> None:
        self._count = 0
        self._first: list[str] = []

    def add(self, path: str) -> None:
        self._count += 1
        if self._count <= MAX_EXAMPLES:
            self._first.append(path)

    def counted(self, noun: str) -> str:
        return f"{self._count:,} {noun}{'s' * (self._count != 1)}"

    def __len__(self) -> int:
        return self._count

    def __str__(self) -> str:
        return ", ".join(self._first) + (" and more" if self._count > MAX_EXAMPLES else "")
