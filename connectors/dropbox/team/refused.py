"""Keeps a job going when Dropbox will not list one of a team's namespaces, such as an archived one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from connectors import Barrier, Notice
from connectors.dropbox.entries import Space
from connectors.dropbox.errors import Refused
from connectors.naming import some_of

BARRIER = Barrier("restricted", "Dropbox will not list this folder. It may be archived, or belong to another team.")


class RefusedNamespaces:
    """The namespaces that Dropbox has refused to list during one job."""

    def __init__(self) -> None:
        self._causes: dict[Space, str] = {}

    @contextmanager
    def catching(self, space: Space) -> Iterator[None]:
        """Record a refusal and go on. A refusal of the account's root is raised."""
        try:
            yield
        except Refused as error:
            if not space.namespace:
                raise
            self._causes[space] = error.code

    def barrier(self, space: Space) -> Barrier | None:
        """Return the barrier for a refused namespace's top folder. It keeps its files indexed, with no readers."""
        return BARRIER if space in self._causes else None

    def notices(self, skips_folder: Callable[[str], bool]) -> Iterator[Notice]:
        """Warn of the refused namespaces that the rules do not exclude."""
        if spaces := [space for space in self._causes if not skips_folder(f"/{space.name}")]:
            paths, causes = (f"/{space.name}" for space in spaces), {self._causes[space] for space in spaces}
            yield Notice(
                f"Dropbox will not list {some_of(paths)} ({some_of(causes)}), so nobody finds those files. "
                "Restore an archived folder, have the admin join one that another team owns, or `exclude` it."
            )
