"""Keeps a query within what a cluster takes, which is 1,024 clauses."""

import math
import re
from dataclasses import replace

from pipelines.index.raw import Json
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.scripts import CJK, THAI
from pipelines.index.search.syntax.terms import Clause, Operator, Query, Term

MAX_CLAUSES = 950  # The reader filter and the page's filters need the rest.
MAX_TERMS = 100
MAX_FILTER_TERMS = 60
"""How much of that is for exclusions and field operators."""
OPERATOR_SIZE = 2
MAX_TERM_LENGTH = 2000


def limited(query: Query) -> Query:
    """Keep the first `MAX_TERMS` terms. Function words and then synonyms get what room the others leave."""
    room = MAX_FILTER_TERMS

    def take(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        nonlocal room
        kept = []
        for term in terms:
            if room > 0:
                share = min(max(room, OPERATOR_SIZE) / _size(term), 1)
                kept.append(replace(term, text=term.text[: min(math.ceil(share * len(term.text)), MAX_TERM_LENGTH)]))
                room -= _size(term)
        return tuple(kept)

    terms = {clause: take(clause.terms) for clause in query.clauses if clause.is_filter}
    excluded = take(query.excluded)
    room = max(room, 0) + MAX_TERMS - MAX_FILTER_TERMS
    terms |= {clause: take(clause.terms) for clause in dict.fromkeys([*content_clauses(query), *query.text_clauses])}
    clauses = (
        Clause(terms[clause], tuple(word for word in clause.synonyms if _size(word) <= room and take((word,))))
        for clause in query.clauses
        if terms[clause]
    )
    return replace(query, clauses=tuple(clauses), excluded=excluded)


def count_clauses(query: Json | list[Json]) -> int:
    """Estimate how many clauses the cluster will make of a query, and rather too many than too few."""
    if isinstance(query, list):
        return sum(map(count_clauses, query))
    ((kind, body),) = query.items()
    if kind == "multi_match":
        return len(body["fields"]) * _tokens(body["query"], is_phrase=body.get("type") == "phrase")
    if kind in ("match", "match_phrase"):
        (text,) = body.values()
        return _tokens(text["query"] if isinstance(text, dict) else text, is_phrase=kind == "match_phrase")
    inner = ("must", "should", "filter", "must_not", "queries", "query")
    return sum(count_clauses(body[key]) for key in inner if key in body) or 1


def _size(term: Term) -> int:
    """Return how many terms this counts as. In a script without spaces, each character takes clauses."""
    size = math.ceil(1.5 * len(re.findall(f"[{CJK}]", term.text)) + 0.4 * len(re.findall(f"[{THAI}]", term.text)))
    return max(size, OPERATOR_SIZE if isinstance(term, Operator) else 1)


def _tokens(text: str, *, is_phrase: bool) -> int:
    """A phrase is one clause, unless it has characters that are indexed both singly and in pairs."""
    if is_phrase and not re.search(f"[{CJK}]", text):
        return 1
    return len(re.findall(f"[{CJK}]|[{THAI}]{{1,3}}|[^\\W{CJK}{THAI}]+", text)) or 1
