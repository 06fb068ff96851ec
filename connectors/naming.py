from collections.abc import Iterable

MAX_NAMES_SHOWN = 10
SLASH_IN_A_NAME = "\N{DIVISION SLASH}"


def some_of(names: Iterable[str]) -> str:
    """A short list for one line of `docferry check`."""
    ordered = sorted(names, key=str.casefold)
    more = f" and {len(ordered) - MAX_NAMES_SHOWN:,} more" if len(ordered) > MAX_NAMES_SHOWN else ""
    return ", ".join(ordered[:MAX_NAMES_SHOWN]) + more or "none"


def name_in_path(name: str) -> str:
    """Some sources allow a slash in a name, where it would make a false folder."""
    return name.replace("/", SLASH_IN_A_NAME)
