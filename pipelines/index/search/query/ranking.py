"""Builds the query that selects and ranks files, and tells from a hit which words it lacks."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.folders import below_folders_with
from pipelines.index.search.query.limits import MAX_CLAUSES, count_clauses
from pipelines.index.search.query.operators import operator_filter
from pipelines.index.search.query.words import FOLDER_BOOST, WordMatcher, any_of, cjk_coverage
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.function_words import is_english
from pipelines.index.search.syntax.intent import content_clauses, is_identifier, is_question
from pipelines.index.search.syntax.scripts import has_thai, is_cjk
from pipelines.index.search.syntax.terms import Clause, Operator, Query, Term, Word

# Keywords often name a file, while a question is answered by its text.
KEYWORD_WEIGHTS = {Field.TITLE: 1.3, Field.NAME: 2, Field.HEADINGS: 1, Field.BODY: 1, Field.PROPERTIES: 0.5}
QUESTION_WEIGHTS = {Field.TITLE: 0.6, Field.NAME: 0.8, Field.HEADINGS: 0.6, Field.BODY: 1, Field.PROPERTIES: 0.4}
BRIEF_FIELDS = (Field.TITLE, Field.NAME, Field.BODY)
FUNCTION_WORD_BOOST = 0.25
NEIGHBOUR_BOOST = 0.2
NEIGHBOUR_SLOP = 3
RECENCY_SHARE = 0.08
"""How much of its score a file loses over the years. It loses half of that in the first two."""
HAS_LANGUAGE: Json = {"exists": {"field": Field.LANGUAGE}}
MAX_FOLDER_WORDS = 30
PIECE = "piece:"
"""Begins the name of a query for a piece of a word."""


class Match(Enum):
    """How much of a query a file must have."""

    ALL = auto()
    CONTENT = auto()
    """All but its function words."""
    EXACT_TERMS = auto()
    """Its phrases and prefixes, if it has any."""
    ANY = auto()


class RankedQuery:
    """One parsed query, ready to be run on one scope. Creating it may look up folders."""

    def __init__(self, scope: Scope, query: Query) -> None:
        self.query = query
        self._source_weights = scope.tuning.weights
        self._content = content_clauses(query)
        terms = [*(term for clause in query.clauses for term in clause.alternatives), *query.excluded]
        weights = QUESTION_WEIGHTS if is_question(query) else KEYWORD_WEIGHTS
        typed = [clause.word for clause in query.clauses if clause.word]
        self._matcher = WordMatcher(scope, weights, is_english=is_english(typed))
        words = [term.text for clause in query.clauses for term in clause.alternatives if isinstance(term, Word)]
        in_folders = 0 < len(words) <= MAX_FOLDER_WORDS and not scope.viewer.is_operator  # Theirs match paths.
        self._folders = below_folders_with(scope, words) if in_folders else {}
        self._operators = {term: operator_filter(scope, term) for term in terms if isinstance(term, Operator)}

    def to_json(self, match: Match) -> Json:
        if count_clauses(selection := self._selection(match)) > MAX_CLAUSES:
            weights = {field: self._matcher.weights[field] for field in BRIEF_FIELDS}
            self._matcher, self._folders = replace(self._matcher, weights=weights, is_detailed=False), {}
            selection = self._selection(match)
        return _weighted(_preferring_newer(selection), self._source_weights)

    def _selection(self, match: Match) -> Json:
        required = {
            Match.ALL: self.query.text_clauses,
            Match.CONTENT: self._content,
            Match.EXACT_TERMS: [one for one in self._content if _is_exact(one)],
            Match.ANY: [],
        }[match]
        optional = [query for clause in self._content if clause not in required for query in self._evidence(clause)]
        must = [self.clause(clause) for clause in required] or ([any_of(optional)] if optional else [])
        selection: Json = {
            "must": must or {"match_all": {}},
            "should": [*(optional if required else []), *self._boosts()],
            "filter": [self.clause(clause) for clause in self.query.clauses if clause.is_filter],
            "must_not": [self.excluded(term) for term in self.query.excluded],
        }
        return {"bool": selection}

    def conditions(self) -> Json:
        """Match the files that meet all that meaning cannot stand in for.

        That is the operators, exclusions, phrases and prefixes and, among keywords, any number, file name or address.
        """
        is_loose = is_question(self.query)
        strict = [one for one in self.query.clauses if _is_exact(one) or (not is_loose and is_identifier(str(one)))]
        must_not = [self.excluded(term) for term in self.query.excluded]
        return {"bool": {"filter": list(map(self.clause, strict)), "must_not": must_not}}

    def clause(self, clause: Clause) -> Json:
        """Match the files that have this clause. A hit's `matched_queries` then names it."""
        alternatives = [self._term(term) for term in clause.alternatives]
        return {"dis_max": {"queries": alternatives, "_name": str(clause)}}

    def missing(self, matched: Collection[str]) -> list[str]:
        """Return the words, apart from function words, that a hit with these `matched_queries` lacks."""
        lacking = (clause for clause in self._content if str(clause) not in matched)
        return [one for clause in lacking for one in _missing_parts(clause, matched)]

    def _term(self, term: Term) -> Json:
        if isinstance(term, Operator):
            return self._operators[term]
        in_folder = self._folders.get(term.text) if isinstance(term, Word) else None
        by_folder = [{"constant_score": {"filter": in_folder, "boost": FOLDER_BOOST}}] if in_folder else []
        return any_of([self._matcher.match(term), *by_folder])

    def _evidence(self, clause: Clause) -> Iterator[Json]:
        """Yield what makes a file a partial match. Of a run without spaces, which may be a sentence, a part will do."""
        word = clause.word or ""
        if is_cjk(word) and not clause.synonyms:
            pieces = dict.fromkeys(piece for options in cjk_coverage(word) for piece in options)
            named = [self._matcher.stems(piece, _name=PIECE + piece) for piece in pieces]
            yield {"bool": {"filter": any_of(named), "should": self._matcher.any_part(word)}}
        elif has_thai(word):
            yield {"bool": {"must": self._matcher.any_part(word), "_name": PIECE + word}}
            yield {"constant_score": {"filter": self.clause(clause)}}
        else:
            yield self.clause(clause)
            for similar in self._matcher.similar(word):  # In Finnish or Turkish, every word may have another ending.
                yield {"constant_score": {"filter": {"bool": {"filter": [similar, HAS_LANGUAGE]}}, "boost": 0}}

    def _boosts(self) -> Iterator[Json]:
        """Yield what ranks a file higher, but never makes it a match."""
        matcher, words = self._matcher, [clause.word for clause in self._content if clause.word]
        if matcher.is_detailed:
            yield from (query for word in words for query in matcher.similar(word))
            for pair in pairwise(words):
                yield matcher.stems(" ".join(pair), slop=NEIGHBOUR_SLOP, boost=NEIGHBOUR_BOOST)
            if is_question(self.query):  # So many words may also be a file's whole name.
                typed = " ".join(clause.word for clause in self.query.clauses if clause.word)
                yield {"match_phrase": {Field.NAME: {"query": typed, "boost": KEYWORD_WEIGHTS[Field.NAME]}}}
        if others := [str(clause) for clause in self.query.text_clauses if clause not in self._content]:
            yield {"match": {Field.BODY.exact: {"query": " ".join(others), "boost": FUNCTION_WORD_BOOST}}}

    def excluded(self, term: Term) -> Json:
        """Only the word itself excludes a file, with any ending. A synonym or a longer word that holds it does not."""
        if isinstance(term, Word):
            return self._matcher.inflected(term.text)
        return self._operators[term] if isinstance(term, Operator) else self._matcher.match(term)


def _is_exact(clause: Clause) -> bool:
    return not any(isinstance(term, Word) for term in clause.terms)


def _missing_parts(clause: Clause, matched: Collection[str]) -> list[str]:
    if has_thai(word := clause.word or "") and PIECE + word in matched:
        return []  # It has some of the words, and only the cluster knows where each of them ends.
    if not is_cjk(word) or clause.synonyms:
        return [" OR ".join(term.text for term in clause.terms)]
    pieces = {piece for options in cjk_coverage(word) for piece in options}

    def covered(by: Collection[str]) -> set[int]:
        starts = ((found.start(), piece) for piece in by for found in re.finditer(f"(?={piece})", word))
        return {at for start, piece in starts for at in range(start, start + len(piece))}

    lacking = covered(pieces) - covered([piece for piece in pieces if PIECE + piece in matched])
    return "".join(character if at in lacking else " " for at, character in enumerate(word)).split()


def _preferring_newer(query: Json) -> Json:
    # Counted from midnight, so that the order holds from one page to the next.
    by_age = {"exp": {Field.UPDATED_AT: {"origin": "now/d+1d", "scale": "730d"}}, "weight": RECENCY_SHARE}
    return {
        "function_score": {"query": query, "functions": [{"weight": 1 - RECENCY_SHARE}, by_age], "score_mode": "sum"}
    }


def _weighted(query: Json, source_weights: Mapping[str, float]) -> Json:
    functions = [
        {"filter": {"term": {Field.SOURCE: name}}, "weight": weight} for name, weight in source_weights.items()
    ]
    return {"function_score": {"query": query, "functions": functions}} if functions else query
