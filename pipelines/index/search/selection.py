"""Decides what a query shows: a pasted path's file, full matches, those of a corrected query, or partial ones.

With a model, each of those is joined by the files that are near in meaning, and these alone are the last resort.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from pipelines.index.raw import Json
from pipelines.index.search.facets import FilterQuery
from pipelines.index.search.file_ids import FileId
from pipelines.index.search.meaning.fusion import best_by_words, by_meaning_alone, fused
from pipelines.index.search.meaning.neighbours import Neighbours, are_in_dictionary, neighbours
from pipelines.index.search.query.limits import limited
from pipelines.index.search.query.pasted import pasted_files
from pipelines.index.search.query.pins import with_pins
from pipelines.index.search.query.ranking import Match, RankedQuery
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.scope import Scope
from pipelines.index.search.spelling import corrected
from pipelines.index.search.syntax.intent import is_question
from pipelines.index.search.syntax.parse import parse_query
from pipelines.index.search.syntax.paths import parse_path
from pipelines.index.search.syntax.synonyms import with_synonyms
from pipelines.index.search.syntax.terms import Query

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder
    from pipelines.embed.query import QueryVector


@dataclass(frozen=True)
class Selection:
    """One way to read a request."""

    query: Json
    ranked: RankedQuery | None = None
    """None if it has no words."""
    correction: str | None = None
    vector: "QueryVector | None" = None
    by_meaning: set[FileId] = field(default_factory=set)
    """The files that have a passage near that vector."""

    @property
    def parsed(self) -> Query:
        return self.ranked.query if self.ranked else Query()


def selections(
    scope: Scope, request: SearchRequest, filters: FilterQuery, embedder: "Embedder | None"
) -> Iterator[Selection]:
    """Yield the ways to read a request, best first. The caller stops at the first that matches any file."""
    if (text := request.query) is None:
        yield Selection({"match_all": {}})
        return
    pasted = parse_path(text)
    if pasted and (files := pasted_files(scope, pasted)):
        yield Selection(files)
    if not pasted or pasted.link or not pasted.is_absolute:
        choices = _by_words(scope, text, request, filters.to_json())
        if embedder and not (request.strict or (pasted and pasted.link)):
            choices = _with_meaning(scope, embedder, request, filters, choices)
        yield from _with_pins(scope, text, request, choices)
    # The file may have moved, or the path be a folder's.
    if pasted and not pasted.link and (names := re.sub(r'[-"*:]', " ", " ".join(pasted.names)).strip()):
        yield from _by_words(scope, names, request, filters.to_json())


def _with_pins(scope: Scope, text: str, request: SearchRequest, choices: Iterator[Selection]) -> Iterator[Selection]:
    """Add the pinned files to each selection that has matches of its own, so that they hide no later one."""

    def pinned(selection: Selection) -> Selection | None:
        pins = [pin for pin in scope.tuning.pins if pin.is_for(text) or pin.is_for(selection.correction or text)]
        if not pins or request.sort != "relevance":
            return None
        return replace(selection, query=with_pins(selection.query, pins, must_match=request.strict))

    first = None
    for selection in choices:
        first = first or selection
        with_them = pinned(selection)
        yield with_them if with_them and scope.has_match(selection.query) else selection
    if first and (only_pins := pinned(first)):
        yield only_pins


def _with_meaning(
    scope: Scope, embedder: "Embedder", request: SearchRequest, filters: FilterQuery, choices: Iterator[Selection]
) -> Iterator[Selection]:
    """By date the weakest matches could come first, so meaning then counts only if the words find nothing."""
    first = next(choices)
    if not (typed := first.ranked) or not typed.query.text_clauses:
        yield first
        yield from choices
        return
    near = cache(lambda ranked: neighbours(scope, embedder, ranked, filters.to_json() if filters else None))
    for choice in chain([first], choices):
        if choice.correction and all(are_in_dictionary(typed.query)) and near(typed).matches(words_were_found=False):
            continue  # A real word that no file has is no typo, if some file says the same in other words.
        if request.sort == "date" or not choice.ranked:
            yield choice
        elif best := best_by_words(scope, choice.query, choice.ranked):
            found: Neighbours = near(choice.ranked)
            matches = found.matches(words_were_found=True)
            query = fused(scope, choice.query, choice.ranked, best, found, matches)
            yield replace(choice, query=query, vector=found.vector, by_meaning=matches)
    matches = near(typed).matches(words_were_found=False)
    yield Selection(by_meaning_alone(scope, near(typed), matches), typed, vector=near(typed).vector, by_meaning=matches)


def _by_words(scope: Scope, text: str, request: SearchRequest, filters: Json) -> Iterator[Selection]:
    typed = _ranked(scope, parse_query(text))
    if request.strict:
        yield Selection(typed.to_json(Match.ALL), typed)
    elif is_question(typed.query) and request.sort != "date":  # By date, the weakest matches would come first.
        yield from _for_a_question(scope, typed, filters)
    else:
        yield from _for_keywords(scope, typed, filters)


def _for_a_question(scope: Scope, typed: RankedQuery, filters: Json) -> Iterator[Selection]:
    yield from _partial(typed, None)
    if fixed := _corrected(scope, typed, filters):
        yield from _partial(fixed, str(fixed.query))


def _for_keywords(scope: Scope, typed: RankedQuery, filters: Json) -> Iterator[Selection]:
    yield Selection(typed.to_json(Match.CONTENT), typed)
    if fixed := _corrected(scope, typed, filters):
        yield Selection(fixed.to_json(Match.CONTENT), fixed, str(fixed.query))
        yield from _partial(fixed, str(fixed.query))
    yield from _partial(typed, None)


def suggestion(scope: Scope, typed: RankedQuery, filters: Json) -> str | None:
    """Return a corrected query that has full matches, for a strict search that has found nothing."""
    fixed = _corrected(scope, typed, filters)
    return (
        str(fixed.query)
        if fixed and scope.has_match({"bool": {"filter": [fixed.to_json(Match.ALL), filters]}})
        else None
    )


def prepared(scope: Scope, query: Query) -> Query:
    """Return a query with its synonyms, and within the limits."""
    return limited(with_synonyms(limited(query), scope.tuning.synonyms))


def _partial(ranked: RankedQuery, correction: str | None) -> Iterator[Selection]:
    """A phrase in quotes is given up only if no file has it."""
    with_phrases, without = ranked.to_json(Match.EXACT_TERMS), ranked.to_json(Match.ANY)
    yield Selection(with_phrases, ranked, correction)
    if without != with_phrases:
        yield Selection(without, ranked, correction)


def _ranked(scope: Scope, query: Query) -> RankedQuery:
    return RankedQuery(scope, prepared(scope, query))


def _corrected(scope: Scope, typed: RankedQuery, filters: Json) -> RankedQuery | None:
    query = corrected(scope, typed, filters)
    return _ranked(scope, query) if query else None
