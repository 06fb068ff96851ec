from collections.abc import Iterable

SHOWN = 10


def some_of(names: Iterable[str]) -> str:
    """A short list for one line of `docferry check`."""
    ordered = sorted(names, key=str.casefold)
    more = f" and {len(ordered) - SHOWN:,} more" if len(ordered) > SHOWN else ""
    return ", ".join(ordered[:SHOWN]) + more or "none"
