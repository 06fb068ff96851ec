"""Makes up the folders of a source that has only paths, such as an object store."""

from collections.abc import Iterator, Sequence

from cachetools import LRUCache

from connectors.items import Item

MAX_REMEMBERED = 10_000
NO_NAME = "(no name)"


class ImpliedFolders:
    """Serves one scan. A folder's id and locator are its path, with a slash at its end and none at its start."""

    def __init__(self) -> None:
        self._reported = LRUCache[str, bool](MAX_REMEMBERED)  # Reporting a folder again does no harm.

    def down_to(self, names: Sequence[str]) -> Iterator[Item]:
        """Yield each folder on this path that has not been yielded yet."""
        for depth, name in enumerate(names):
            if not self._reported.get(path := id_of(names[: depth + 1])):
                self._reported[path] = True
                parent = id_of(names[:depth]) or None
                yield Item(id=path, locator=path, name=name or NO_NAME, parent=parent, is_folder=True)


def id_of(names: Sequence[str]) -> str:
    """Return the id of the folder at this path, which is empty for the top."""
    return "".join(f"{name}/" for name in names)
