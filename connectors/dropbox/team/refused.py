"""The namespaces of a team that Dropbox names but will not list, such as archived ones and those of other teams."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from connectors import Barrier, Notice
from connectors.dropbox.entries import Space
from connectors.dropbox.errors import Refused
from connectors.naming import some_of

BARRIER = Barrier("restricted", "Dropbox will not list this folder. It may be archived, or belong to another team.")


class RefusedNamespaces:
    """Those that one job has met."""

    def __init__(self) -> None:
        self._causes: dict[Space, str] = {}

    @contextmanager
    def catching(self, space: Space) -> Iterator[None]:
        """Note a refusal and go on, unless it is for the account's root."""
        try:
            yield
        except Refused as error:
            if not space.namespace:
                raise
            self._causes[space] = error.code

    def barrier(self, space: Space) -> Barrier | None:
        """On a namespace's top folder, it keeps all that was indexed below, but for nobody."""
        return BARRIER if space in self._causes else None

    def notices(self, skips_folder: Callable[[str], bool]) -> Iterator[Notice]:
        if spaces := [space for space in self._causes if not skips_folder(f"/{space.name}")]:
            paths, causes = (f"/{space.name}" for space in spaces), {self._causes[space] for space in spaces}
            yield Notice(
                f"Dropbox will not list {some_of(paths)} ({some_of(causes)}), so nobody finds those files. "
                "Restore an archived folder, have the admin join one that another team owns, or `exclude` it."
            )
