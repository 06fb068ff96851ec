"""Says how a query treats one file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pipelines.index.search.one_file import by_id
from pipelines.index.search.query.ranking import RankedQuery
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import search
from pipelines.index.search.scope import Scope
from pipelines.index.search.selection import prepared
from pipelines.index.search.syntax.intent import content_clauses, is_question
from pipelines.index.search.syntax.parse import parse_query

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder

MAX_PLACE = 100


def diagnose(scope: Scope, embedder: "Embedder | None", source: str, item_id: str, text: str) -> str:
    """Give the file's place among the results, or say why it has none. The viewer must be able to read it."""
    results = search(scope, SearchRequest(query=text, size=MAX_PLACE, merge_copies=False, mask_folders=False), embedder)
    corrected = f"The query is corrected to: {results.suggestion}. " * results.is_corrected
    ranked = RankedQuery(scope, prepared(scope, parse_query(results.suggestion or text)))
    reasons = list(_reasons(scope, ranked, source, item_id))
    for place, hit in enumerate(results.hits, 1):
        if (hit.file.source, hit.file.id) == (source, item_id):
            return " ".join([f"{corrected}It is result {place} of {results.total:,}.", *reasons])
    if results.total > MAX_PLACE:
        return " ".join([f"{corrected}It is not among the first {MAX_PLACE} of {results.total:,} results.", *reasons])
    if results.hits and not (results.hits[0].missing or is_question(ranked.query)):
        reasons.append("Other files have every keyword, so those that lack one are not shown.")
    return " ".join([f"{corrected}It is not a result.", *reasons])


def _reasons(scope: Scope, ranked: RankedQuery, source: str, item_id: str) -> Iterator[str]:
    query, file = ranked.query, by_id(scope, source, item_id)

    def has(condition: object) -> bool:
        return scope.has_match({"bool": {"filter": [file, condition]}})

    if unmet := [str(clause) for clause in query.clauses if clause.is_filter and not has(ranked.clause(clause))]:
        yield f"It does not meet {', '.join(unmet)}."
    if excluded := [f"-{term}" for term in query.excluded if has(ranked.excluded(term))]:
        yield f"It is left out by {', '.join(excluded)}."
    if lacking := [str(clause) for clause in content_clauses(query) if not has(ranked.clause(clause))]:
        yield f"Its name, properties and indexed text lack: {', '.join(lacking)}."
