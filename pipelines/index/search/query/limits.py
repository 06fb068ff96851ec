"""Cuts a long query down to what a cluster takes, which is 1,024 clauses."""

import math
from dataclasses import replace

from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.scripts import has_thai, is_cjk
from pipelines.index.search.syntax.terms import Clause, Operator, Query, Term, Word

MAX_TERMS = 100
MAX_OPERATORS = 10
MAX_EXCLUDED = 10
MAX_TERM_LENGTH = 2000


def size_of(term: Term) -> int:
    """Return how many terms this counts as. Each character of a word in a script without spaces takes clauses."""
    if not isinstance(term, Word):
        return 1
    return math.ceil(len(term.text) * (1.5 if is_cjk(term.text) else 0.4 if has_thai(term.text) else 0)) or 1


def limited(query: Query) -> Query:
    """Keep the first `MAX_TERMS` terms. Function words and then synonyms get what room the others leave."""
    room, operators = MAX_TERMS, MAX_OPERATORS

    def take(term: Term) -> list[Term]:
        nonlocal room, operators
        if isinstance(term, Operator):
            operators -= 1
            return [term] if operators >= 0 else []
        if room <= 0:
            return []
        length = len(term.text) * room // size_of(term) if size_of(term) > room else MAX_TERM_LENGTH
        term = replace(term, text=term.text[: length or 1])
        room -= size_of(term)
        return [term]

    excluded = tuple(kept for term in query.excluded[:MAX_EXCLUDED] for kept in take(term))
    order = dict.fromkeys([*content_clauses(query), *query.clauses])
    terms = {clause: tuple(kept for term in clause.terms for kept in take(term)) for clause in order}
    clauses = (
        Clause(terms[clause], tuple(word for word in clause.synonyms if size_of(word) <= room and take(word)))
        for clause in query.clauses
        if terms[clause]
    )
    return replace(query, clauses=tuple(clauses), excluded=excluded)
