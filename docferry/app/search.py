"""The search service: the one way in which the command line, the page and the API find and fetch files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from docferry.app.access import AccessResolver, UserAccess, out_of_date
from docferry.app.audit import Audit
from docferry.app.documents import DocumentView, view_of
from docferry.app.users import User
from docferry.config import Config
from docferry.semantic import embedder_of
from pipelines.embed.errors import ModelError
from pipelines.index import Catalog
from pipelines.index.schema.clauses import FILES
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.readers import OPERATOR
from pipelines.index.search.completions import completions
from pipelines.index.search.diagnosis import diagnose
from pipelines.index.search.listing import ListedFile, list_files
from pipelines.index.search.one_file import get_file, has_file
from pipelines.index.search.query.pins import pinned_file
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import Results, search
from pipelines.index.search.scope import Scope
from pipelines.index.search.tuning import Pin
from pipelines.index.store.audit_log import Action
from sync.store.takedowns import takedowns_of

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder

T = TypeVar("T")


@dataclass(frozen=True)
class SearchResponse:
    results: Results
    access: UserAccess
    unsynced: list[str]
    """The sources that were to be searched, but have no index yet."""
    model_failure: str | None = None
    """Why the search went by words alone, though `semantic` is set. It is meant for the operator."""


class SearchService:
    """Each call works out afresh what its user may read."""

    def __init__(self, config: Config, catalog: Callable[[], Catalog]) -> None:
        self._config = config
        self._catalog = catalog
        self.resolver = AccessResolver(config, catalog)
        self.audit = Audit(config, catalog)

    def search(self, user: User, request: SearchRequest) -> SearchResponse:
        """Raises `QueryError` for a query that cannot be run, and `UsageError` for a source that is not configured."""
        names = self._config.select(request.sources)
        access = self.resolver.resolve(user)
        scope = self._scope(access, names, request.time_zone)
        unsynced = [name for name in names if name not in scope.infos and name not in access.left_out]
        results, model_failure = self._by_meaning_if_possible(partial(search, scope, request))
        seen = [file for hit in results.hits for file in hit.seen]
        self.audit.record(user, "search", seen, request.query, results.total, is_first_page=not request.start)
        return SearchResponse(results, access, unsynced, model_failure)

    def complete(self, user: User, request: SearchRequest) -> list[IndexedDocument]:
        """Suggest files for a query that is still being typed."""
        scope = self._scope(self.resolver.resolve(user), self._config.select(request.sources), request.time_zone)
        if found := completions(scope, request.query or "", request.filters):
            self.audit.record(user, "suggest", [seen for _, seen in found], request.query)
        return [file for file, _ in found]

    def get(
        self, user: User, source: str, item_id: str, query: str | None = None, action: Action = "fetch"
    ) -> DocumentView | None:
        """Return one file with its text. A file that the user may not read is None, exactly as a missing one is."""
        found = get_file(self._scope(self.resolver.resolve(user), list(self._config.sources)), source, item_id, query)
        if not found:
            return None
        self.audit.record(user, action, found.hit.seen[:1])
        return view_of(found, self._config.sources[source], user)

    def can_find(self, access: UserAccess, source: str, item_id: str) -> bool:
        """Whether someone with this access finds this file, by its name at least."""
        return has_file(self._scope(access, [source]), source, item_id)

    def diagnose(self, access: UserAccess, source: str, item_id: str, query: str) -> str:
        """Say how a query treats a file that someone with this access can find."""
        scope = self._scope(access, list(self._config.sources))
        return self._by_meaning_if_possible(lambda embedder: diagnose(scope, embedder, source, item_id, query))[0]

    def list_files(self, access: UserAccess) -> Iterator[ListedFile]:
        """Yield every file that someone with this access finds, by source and then by path."""
        return list_files(self._scope(access, list(self._config.sources)))

    def probe(self) -> None:
        """Read the state and every source's index, as each person's search does. Raises `ClusterError` if it cannot."""
        out_of_date(self._config, self._catalog())
        if not (scope := self._scope(UserAccess(OPERATOR), list(self._config.sources))).is_empty:
            scope.has_match(FILES)

    def pins_without_a_file(self) -> list[Pin]:
        scope = self._scope(UserAccess(OPERATOR), list(self._config.sources))
        return [pin for pin in self._config.pins if scope.is_empty or not scope.has_match(pinned_file(pin))]

    def _by_meaning_if_possible(self, run: Callable[["Embedder | None"], T]) -> tuple[T, str | None]:
        """Run a search, and again by words alone if the model fails. Then also return the cause."""
        try:
            return run(embedder_of(self._config)), None
        except ModelError as error:
            return run(None), str(error)

    def _scope(self, access: UserAccess, names: Sequence[str], time_zone: tzinfo = UTC) -> Scope:
        """Return the scope over those of these sources that have an index, and may be searched."""
        catalog = self._catalog()
        indexes = catalog.indexes(name for name in names if name not in access.left_out)
        return Scope(indexes, access.viewer, self._config.tuning, time_zone, takedowns_of(catalog.state, list(indexes)))
