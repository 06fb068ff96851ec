"""The search service: the one way in which the command line, the page and the API find and fetch files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from docferry.app.access import AccessResolver, UserAccess
from docferry.app.users import User
from docferry.config import Config
from pipelines.index import Catalog
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import Results, get_file, search
from pipelines.index.search.scope import Scope


@dataclass(frozen=True)
class SearchResponse:
    results: Results
    access: UserAccess
    unsynced: list[str]
    """The sources that were to be searched, but have no index yet."""


class SearchService:
    """Each call works out afresh what its user may read."""

    def __init__(self, config: Config, catalog: Callable[[], Catalog]) -> None:
        self._config = config
        self._catalog = catalog
        self.resolver = AccessResolver(config, catalog)

    def search(self, user: User, request: SearchRequest) -> SearchResponse:
        """Raises `QueryError` for a query that cannot be run, and `UsageError` for a source that is not configured."""
        names = self._config.select(request.sources)
        access = self.resolver.resolve(user)
        scope, unsynced = self._scope(access, names)
        return SearchResponse(search(scope, request), access, unsynced)

    def get(self, user: User, source: str, item_id: str) -> IndexedDocument | None:
        """Return one file with its text. A file that the user may not read is None, exactly as a missing one is."""
        scope, _ = self._scope(self.resolver.resolve(user), [source] if source in self._config.sources else [])
        return get_file(scope, item_id)

    def can_find(self, access: UserAccess, source: str, item_id: str) -> bool:
        """Whether someone with this access finds this file, by its name at least."""
        scope, _ = self._scope(access, [source])
        return get_file(scope, item_id, with_body=False) is not None

    def _scope(self, access: UserAccess, names: Sequence[str]) -> tuple[Scope, list[str]]:
        """Return the scope over those of these sources that may be searched, and the names of those with no index."""
        catalog = self._catalog()
        indexes = {name: catalog.index(name) for name in names if name not in access.left_out}
        scope = Scope(list(filter(None, indexes.values())), access.viewer, self._config.synonyms)
        return scope, [name for name, index in indexes.items() if not index]
