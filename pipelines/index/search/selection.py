"""Decides what a query shows: a pasted path's file, full matches, those of a corrected query, or partial ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pipelines.index.raw import Json
from pipelines.index.search.query.limits import limited
from pipelines.index.search.query.pasted import pasted_files
from pipelines.index.search.query.ranking import Match, RankedQuery
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.scope import Scope
from pipelines.index.search.spelling import corrected
from pipelines.index.search.syntax.intent import is_question
from pipelines.index.search.syntax.parse import parse_query
from pipelines.index.search.syntax.paths import parse_path
from pipelines.index.search.syntax.synonyms import with_synonyms
from pipelines.index.search.syntax.terms import Query


@dataclass(frozen=True)
class Selection:
    """One way to read a request."""

    query: Json
    ranked: RankedQuery | None = None
    """None if it has no words."""
    correction: str | None = None


def selections(scope: Scope, request: SearchRequest) -> Iterator[Selection]:
    """Yield the ways to read a request, best first. The caller stops at the first that matches any file."""
    if (text := request.query) is None:
        yield Selection({"match_all": {}})
        return
    pasted = parse_path(text)
    if pasted and (files := pasted_files(scope, pasted)):
        yield Selection(files)
    if not pasted or pasted.link or not pasted.is_absolute:
        yield from _by_words(scope, text, request)
    # The file may have moved, or the path be a folder's.
    if pasted and not pasted.link and (names := re.sub(r'[-"*:]', " ", " ".join(pasted.names)).strip()):
        yield from _by_words(scope, names, request)


def _by_words(scope: Scope, text: str, request: SearchRequest) -> Iterator[Selection]:
    typed = _ranked(scope, parse_query(text))
    if request.strict:
        yield Selection(typed.to_json(Match.ALL), typed)
    elif is_question(typed.query) and request.sort != "date":  # By date, the weakest matches would come first.
        yield from _for_a_question(scope, typed)
    else:
        yield from _for_keywords(scope, typed)


def _for_a_question(scope: Scope, typed: RankedQuery) -> Iterator[Selection]:
    yield from _partial(typed, None)
    if fixed := _corrected(scope, typed):
        yield from _partial(fixed, str(fixed.query))


def _for_keywords(scope: Scope, typed: RankedQuery) -> Iterator[Selection]:
    yield Selection(typed.to_json(Match.CONTENT), typed)
    if fixed := _corrected(scope, typed):
        yield Selection(fixed.to_json(Match.CONTENT), fixed, str(fixed.query))
        yield from _partial(fixed, str(fixed.query))
    yield from _partial(typed, None)


def suggestion(scope: Scope, typed: RankedQuery) -> str | None:
    """Return a corrected query that has full matches, for a strict search that has found nothing."""
    fixed = _corrected(scope, typed)
    return str(fixed.query) if fixed and scope.has_match(fixed.to_json(Match.ALL)) else None


def _partial(ranked: RankedQuery, correction: str | None) -> Iterator[Selection]:
    """A phrase in quotes is given up only if no file has it."""
    with_phrases, without = ranked.to_json(Match.EXACT_TERMS), ranked.to_json(Match.ANY)
    yield Selection(with_phrases, ranked, correction)
    if without != with_phrases:
        yield Selection(without, ranked, correction)


def _ranked(scope: Scope, query: Query) -> RankedQuery:
    return RankedQuery(scope, limited(with_synonyms(limited(query), scope.synonyms)))


def _corrected(scope: Scope, typed: RankedQuery) -> RankedQuery | None:
    query = corrected(scope, typed)
    return _ranked(scope, query) if query else None
