"""Snippets of a hit's text, with the matching words marked."""

import re
from dataclasses import dataclass
from typing import Self

from pipelines.index.raw import Json
from pipelines.index.schema.analysis import MIN_PART_LENGTH
from pipelines.index.schema.clauses import wildcard_literal
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.operators import text_of
from pipelines.index.search.query.words import SPELLED_OUT_UMLAUT, any_of, spellings
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.scripts import folded, has_thai, is_cjk
from pipelines.index.search.syntax.terms import Operator, Phrase, Prefix, Query, Word

# Stored text holds no control characters, so it cannot forge these. The cluster would trim lower ones off.
MATCH_START, MATCH_END = "\x91", "\x92"
MARKS = {"pre_tags": [MATCH_START], "post_tags": [MATCH_END]}
FRAGMENTS: dict[Field, Json] = {
    Field.BODY: {"fragment_size": 160, "number_of_fragments": 2, "no_match_size": 160, "order": "score"},
    Field.TITLE: {"number_of_fragments": 0},
}
MAX_PATTERNS = 10
MAX_PATTERN_LENGTH = 12


@dataclass(frozen=True)
class Snippet:
    text: str
    matches: list[tuple[int, int]]
    """The start and end offset of each match."""

    @classmethod
    def from_marked(cls, marked: str) -> Self:
        text, matches = "", []
        pieces = re.split(f"[{MATCH_START}{MATCH_END}]", marked.replace(MATCH_END + MATCH_START, ""))
        for position, piece in enumerate(pieces):
            if position % 2:
                matches.append((len(text), len(text) + len(piece)))
            text += piece
        return cls(text, matches)

    def pieces(self) -> list[tuple[str, bool]]:
        """Split the text at the matches, and tell of each piece whether it is one."""
        edges = [0, *(edge for match in self.matches for edge in match), len(self.text)]
        return [(self.text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]

    def marked_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.matches]


def highlight_options(query: Query) -> Json:
    """Ask for the whole title and two passages of the body, with the query's terms and their synonyms marked."""
    terms = _terms(query)
    fields: dict[str, Json] = {}
    for field, options in FRAGMENTS.items():
        phrases: list[Json] = [
            {"match" if isinstance(term, Word) and is_cjk(term.text) else "match_phrase": {field: spelling}}
            for term in terms
            for spelling in sorted({*spellings(term.text), *_umlaut_spellings(term.text)})
        ]
        fields[field] = options | {"highlight_query": any_of(phrases)}
        if thai := " ".join(filter(has_thai, (term.text for term in terms))):
            fields[field.thai] = options | {"highlight_query": {"match": {field.thai: thai}}, "no_match_size": 0}
    return {"fields": fields, **MARKS}


def partial_highlight_options(query: Query) -> Json | None:
    """Ask for the longer words that hold one of the query's to be marked, if it has any word that could match so.

    The cluster must analyse the whole text again for this, so it is only for hits that have no other mark.
    """
    patterns = [
        f"{'' if isinstance(term, Prefix) else '*'}{wildcard_literal(_start_of_stem(term.text))}*"
        for term in _terms(query)[:MAX_PATTERNS]
        if isinstance(term, Prefix) or (isinstance(term, Word) and len(term.text) >= MIN_PART_LENGTH)
    ]
    fields = {
        field: options | {"highlight_query": any_of([{"wildcard": {field: one}} for one in patterns])}
        for field, options in FRAGMENTS.items()
    }
    return {"fields": fields, **MARKS} if patterns else None


def snippets(hit: Json, field: Field) -> list[Snippet]:
    highlight = hit.get("highlight", {})
    return [Snippet.from_marked(text) for text in highlight.get(field.thai) or highlight.get(field, [])]


def _terms(query: Query) -> list[Word | Phrase | Prefix]:
    terms = (term for clause in content_clauses(query) for term in clause.alternatives)
    titles = (
        term for clause in query.clauses for term in clause.terms if isinstance(term, Operator) and term.name == "title"
    )
    return [*(term for term in terms if not isinstance(term, Operator)), *map(text_of, titles)]


def _umlaut_spellings(word: str) -> list[str]:
    """Only stems can be marked, and those of Müller and Mueller differ."""
    return [SPELLED_OUT_UMLAUT.sub("", word), re.sub("[äöü]", r"\g<0>e", word.lower())]


def _start_of_stem(word: str) -> str:
    """Cut off what may be an ending, since the patterns are matched against stems."""
    return folded(word)[: min(max(len(word) - 2, MIN_PART_LENGTH), MAX_PATTERN_LENGTH)]
