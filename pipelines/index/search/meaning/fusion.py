"""Adds the neighbours of a query to the cluster's query for its words, so that counts, pages and copies cover both."""

from collections.abc import Collection
from dataclasses import dataclass

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.search.file_ids import FileId, any_of_files
from pipelines.index.search.meaning.neighbours import Neighbours
from pipelines.index.search.query.ranking import RankedQuery
from pipelines.index.search.query.words import any_of
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.intent import is_identifier, is_question

WEIGHT = 3.0
"""What a gain of 1 is worth, where the best score by words is worth 1."""
WEIGHT_BESIDE_AN_EXACT_MATCH = 0.8
"""Where the best file has every keyword, or all of a question with a number, meaning decides only close calls."""


@dataclass(frozen=True)
class BestByWords:
    """The first result of the words alone, against which meaning is weighed."""

    score: float
    has_every_word: bool


def best_by_words(scope: Scope, query: Json, ranked: RankedQuery) -> BestByWords | None:
    hits = scope.search(query, size=1, source=False, track_total_hits=False, search_type="dfs_query_then_fetch")
    for hit in hits["hits"]["hits"]:
        return BestByWords(hit["_score"] or 1, not ranked.missing(hit.get("matched_queries", ())))
    return None


def fused(
    scope: Scope, by_words: Json, ranked: RankedQuery, best: BestByWords, near: Neighbours, matches: Collection[FileId]
) -> Json:
    """Match what the words match, and the `matches` too. Each neighbour's gain is added to its score."""
    is_keywords = not is_question(ranked.query)
    is_exact = best.has_every_word and (is_keywords or is_identifier(str(ranked.query)))
    weight = WEIGHT_BESIDE_AN_EXACT_MATCH if is_exact else WEIGHT
    # A file that has no vectors must not lose for that, so its meaning is taken to be as near as its words are.
    most = weight * near.gain(near.best)
    unknown = {"filter": _of_unknown_meaning(near, with_textless=best.has_every_word), "weight": 1 + most}
    by_words = {"function_score": {"query": by_words, "functions": [unknown]}}
    if best.has_every_word and is_keywords:  # All of these have every keyword, and go first.
        by_words = {"bool": {"must": by_words, "should": {"match_all": {"boost": best.score}}}}
    return _with_gains(scope, any_of([by_words, _unscored(matches)]), near, weight * best.score)


def by_meaning_alone(scope: Scope, near: Neighbours, matches: Collection[FileId]) -> Json:
    return _with_gains(scope, _unscored(matches), near, 1)


def _of_unknown_meaning(near: Neighbours, *, with_textless: bool) -> Json:
    """Match the files that wait to be embedded, and perhaps those with no text, which only their name can find."""
    is_embedded = {"term": {Field.INDEXED_MODEL: near.vector.fingerprint}}
    return {"bool": {"must_not": is_embedded, "filter": [] if with_textless else {"exists": {"field": Field.BODY}}}}


def _with_gains(scope: Scope, query: Json, near: Neighbours, weight: float) -> Json:
    weights = {info.name: weight * scope.tuning.weights.get(source, 1) for source, info in scope.infos.items()}
    gains = [
        {"filter": any_of_files([file]), "weight": gain * weights.get(file.index, weight)}
        for file, one in near.files.items()
        if (gain := near.gain(one.similarity))
    ]
    # Functions do not count towards the cluster's limit of clauses. A file that none applies to would gain 1.
    functions = [*gains, {"weight": 0}]
    return {"function_score": {"query": query, "functions": functions, "score_mode": "max", "boost_mode": "sum"}}


def _unscored(files: Collection[FileId]) -> Json:
    return {"bool": {"filter": any_of_files(files)}}
