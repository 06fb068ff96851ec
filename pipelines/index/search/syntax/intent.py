"""Tells a few keywords, which should all match, from a question, whose answer will lack some of its words."""

import re

from pipelines.index.search.syntax.function_words import function_words, has_question_word
from pipelines.index.search.syntax.scripts import estimated_words
from pipelines.index.search.syntax.terms import Clause, Query

MAX_KEYWORDS = 3
MAX_KEYWORD_QUERY_WORDS = 4
"""With its function words, as in "the bill of lading"."""


def content_clauses(query: Query) -> list[Clause]:
    """Return the clauses that say what is looked for. If it has only function words, that is all of them."""
    clauses = query.text_clauses
    ignored = function_words([clause.word for clause in clauses if clause.word])
    return [clause for clause in clauses if clause.word not in ignored] or clauses


def is_question(query: Query) -> bool:
    clauses = query.text_clauses
    if _length(content_clauses(query)) > MAX_KEYWORDS or _length(clauses) > MAX_KEYWORD_QUERY_WORDS:
        return True
    words = [clause.word for clause in clauses if clause.word]
    return len(clauses) > 1 and (query.has_question_mark or has_question_word(words))


def is_identifier(word: str) -> bool:
    """Whether a word is a number, a file's name or an address, for which nothing similar will do."""
    return bool(re.search(r"\d|\w[@.]\w\w", word))


def _length(clauses: list[Clause]) -> float:
    return sum(estimated_words(clause.word or "") for clause in clauses)
