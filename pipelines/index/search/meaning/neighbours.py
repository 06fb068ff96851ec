"""Finds the files whose passages are nearest to a query, and judges which of them are near enough to count."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pipelines.index.raw import Json
from pipelines.index.schema.embedding import cosine_of
from pipelines.index.schema.fields import Field
from pipelines.index.search.file_ids import FileId
from pipelines.index.search.query.ranking import RankedQuery
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.terms import Operator, Query
from pipelines.word_lists import is_listed

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder
    from pipelines.embed.query import QueryVector

NEIGHBOURS = 100
NEIGHBOURS_WITH_COPIES = 1000
MIN_SIMILARITY = 0.28
# A model makes something of any word. So other queries than plain English must come nearer, and more so if no file
# has any of their words, since they may then be nonsense.
MIN_SIMILARITY_OF_OTHER_WORDS = 0.4
MIN_SIMILARITY_OF_UNKNOWN_WORDS = 0.5
MIN_SHARE_OF_BEST = 0.7
FIRST_PLACES, ENOUGH_IN_THE_FIRST_PLACES = 10, 0.36
"""These need no share of the best, which may be a file that only repeats the question."""


class Neighbour(NamedTuple):
    similarity: float
    place: int
    """How many files are nearer. Copies count as one."""


@dataclass(frozen=True)
class Neighbours:
    vector: "QueryVector"
    files: dict[FileId, Neighbour]
    floor: float
    """The similarity that says nothing: that of the query's gibberish, or of the last of many neighbours."""
    best: float
    """The highest similarity, whatever the request's filters."""
    is_english: bool

    def gain(self, similarity: float) -> float:
        """How much a similarity speaks for a file. It shrinks as the model is less able to read the query."""
        return max(similarity - self.floor, 0) * (1 - self.vector.noise)

    def matches(self, *, words_were_found: bool) -> set[FileId]:
        """Return the files that are results by their meaning alone."""
        unless_english = MIN_SIMILARITY_OF_OTHER_WORDS if words_were_found else MIN_SIMILARITY_OF_UNKNOWN_WORDS
        needed = max(MIN_SIMILARITY if self.is_english else unless_english, self.vector.noise)
        return {file for file, one in self.files.items() if one.similarity >= needed and self._stands_out(one)}

    def _stands_out(self, one: Neighbour) -> bool:
        is_among_the_first = one.place < FIRST_PLACES and one.similarity >= ENOUGH_IN_THE_FIRST_PLACES
        return is_among_the_first or one.similarity >= MIN_SHARE_OF_BEST * self.best


def neighbours(scope: Scope, embedder: "Embedder", ranked: RankedQuery, filters: Json | None) -> Neighbours:
    """Look both with the filters and without, since each filter's choices are counted without that filter."""
    vector = embedder.embed_query(_text_of(ranked.query))
    among = [{"term": {Field.INDEXED_MODEL: vector.fingerprint}}, ranked.conditions()]
    anywhere = _nearest(scope, vector, among)
    filtered = _nearest(scope, vector, [*among, filters]) if filters else anywhere
    last = min(one.similarity for one in filtered.values()) if _is_crowded(filtered) else 0
    best, words = max((one.similarity for one in anywhere.values()), default=0), are_in_dictionary(ranked.query)
    return Neighbours(vector, anywhere | filtered, max(last, vector.noise), best, 2 * sum(words) > len(words))


def _nearest(scope: Scope, vector: "QueryVector", among: list[Json]) -> dict[FileId, Neighbour]:
    """Look further if the copies of a few files take most of the places."""
    for count in (NEIGHBOURS, NEIGHBOURS_WITH_COPIES):
        places: dict[int, int] = {}
        found = {}
        for hit in scope.nearest(vector.to_bytes(), count, {"bool": {"filter": among}}):
            place = places.setdefault(hit["fields"][Field.COPY_HASH][0], len(places))
            if place < NEIGHBOURS:
                found[FileId.of(hit)] = Neighbour(vector.similarity(cosine_of(hit["_score"])), place)
        if len(found) < count or _is_crowded(found):
            break
    return found


def _is_crowded(files: dict[FileId, Neighbour]) -> bool:
    """Whether there are so many different files that the last of them is near only by chance."""
    return len(files) >= NEIGHBOURS and max(one.place for one in files.values()) >= NEIGHBOURS // 2


def are_in_dictionary(query: Query) -> list[bool]:
    """Tell of each of a query's words, apart from function words, whether the English dictionary has it."""
    words = re.findall(r"[^\W\d_]+", " ".join(clause.terms[0].text for clause in content_clauses(query)).lower())
    return [is_listed(word, "en") for word in words]


def _text_of(query: Query) -> str:
    terms = (term for clause in query.as_typed for term in clause.terms if not isinstance(term, Operator))
    return " ".join(term.text for term in terms) + "?" * query.has_question_mark
