"""Finds the files whose passages are nearest to a query, and judges which of them are near enough to count."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Self

from pipelines.index.raw import Json
from pipelines.index.schema.embedding import cosine_of
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.ranking import RankedQuery
from pipelines.index.search.query.words import any_of
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.terms import Operator, Query
from pipelines.word_lists import is_listed

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder
    from pipelines.embed.query import QueryVector

NEIGHBOURS = 100
MIN_SIMILARITY = 0.28
MIN_SIMILARITY_OF_UNKNOWN_WORDS = 0.5
"""A model makes something of any word, so a query that may be nonsense must come much nearer."""
MIN_SHARE_OF_BEST = 0.7


@dataclass(frozen=True, order=True)
class FileId:
    index: str
    id: str

    @classmethod
    def of(cls, hit: Json) -> Self:
        return cls(hit["_index"], hit["_id"])


def any_of_files(files: Collection[FileId]) -> Json:
    return any_of(
        [
            {"bool": {"filter": [{"term": {"_index": index}}, {"ids": {"values": [file.id for file in in_index]}}]}}
            for index, in_index in groupby(sorted(files), lambda file: file.index)
        ]
    )


@dataclass(frozen=True)
class Neighbours:
    vector: "QueryVector"
    similarities: dict[FileId, float]
    floor: float
    """The similarity that says nothing: that of the query's gibberish, or of the last of many neighbours."""
    best: float
    """The highest similarity, whatever the request's filters."""

    def gain(self, similarity: float) -> float:
        """How much a similarity speaks for a file. It shrinks as the model is less able to read the query."""
        return max(similarity - self.floor, 0) * (1 - self.vector.noise)

    def matches(self, min_similarity: float) -> set[FileId]:
        """Return the files that are results by their meaning alone."""
        needed = max(min_similarity, self.vector.noise, MIN_SHARE_OF_BEST * self.best)
        return {file for file, similarity in self.similarities.items() if similarity >= needed}


def neighbours(scope: Scope, embedder: "Embedder", ranked: RankedQuery, filters: Json | None) -> Neighbours:
    """Look both with the filters and without, since each filter's choices are counted without that filter."""
    vector = embedder.embed_query(_text_of(ranked.query))
    among = [{"term": {Field.INDEXED_MODEL: vector.model}}, ranked.conditions()]

    def nearest(*conditions: Json) -> dict[FileId, float]:
        hits = scope.nearest(vector.to_bytes(), NEIGHBOURS, {"bool": {"filter": [*among, *conditions]}})
        return {FileId.of(hit): vector.similarity(cosine_of(hit["_score"])) for hit in hits}

    found = nearest()
    best, last = max(found.values(), default=0), 0.0
    if len(found) == NEIGHBOURS:
        found |= (filtered := nearest(filters) if filters else found)
        last = min(filtered.values()) if len(filtered) == NEIGHBOURS else 0
    return Neighbours(vector, found, max(last, vector.noise), best)


def share_in_dictionary(query: Query) -> float:
    """Return what share of a query's words, apart from function words, are in the English dictionary."""
    words = re.findall(r"[^\W\d_]+", " ".join(clause.terms[0].text for clause in content_clauses(query)).lower())
    return sum(is_listed(word, "en") for word in words) / (len(words) or 1)


def _text_of(query: Query) -> str:
    terms = (term for clause in query.text_clauses for term in clause.terms if not isinstance(term, Operator))
    return " ".join(term.text for term in terms) + "?" * query.has_question_mark
