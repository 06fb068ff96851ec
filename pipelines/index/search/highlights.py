"""Asks the cluster to mark a query's words in the hits, and reads what it has marked."""

import re
from collections.abc import Callable, Mapping

from pipelines.index.raw import Json
from pipelines.index.schema.analysis import MIN_PART_LENGTH
from pipelines.index.schema.clauses import wildcard_literal
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.operators import text_of
from pipelines.index.search.query.words import SPELLED_OUT_UMLAUT, any_of, spellings
from pipelines.index.search.scope import Scope
from pipelines.index.search.snippet import MATCH_END, MATCH_START, Snippet
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.scripts import folded, has_thai, is_cjk
from pipelines.index.search.syntax.terms import Operator, Phrase, Prefix, Query, Word

MARKS = {"pre_tags": [MATCH_START], "post_tags": [MATCH_END]}
WHOLE: Json = {"number_of_fragments": 0}
BEST_TWO: Json = {"number_of_fragments": 2, "order": "score"}
# A query matches all properties through one field that they are copied to, so their own names play no part.
OF_A_PROPERTY: Json = {"fragment_size": 160, "number_of_fragments": 1, "require_field_match": False}
NAMED_PROPERTIES = (Field.AUTHOR, Field.SUBJECT, Field.KEYWORDS)
MAX_PATTERNS = 10
MAX_PATTERN_LENGTH = 12
MAX_HIGHLIGHTED_AGAIN = 20
MIN_NAME_PART_LENGTH = 3


class Highlighter:
    """Marks one query's terms and their synonyms: in the title, the name, the properties, and the body."""

    def __init__(self, scope: Scope, query: Query, snippet_length: int | None) -> None:
        """With no `snippet_length`, the whole body is marked."""
        lengths = {"fragment_size": snippet_length, "no_match_size": snippet_length}
        self._scope = scope
        self._terms = _terms(query)
        self._texts: Mapping[Field, Json] = {
            Field.BODY: BEST_TWO | lengths if snippet_length else WHOLE,
            **dict.fromkeys((Field.TITLE, Field.NAME), WHOLE),
        }
        # In format 3 mapped fields have no offsets, and a very long value would fail the search.
        self._properties = [*NAMED_PROPERTIES, *([] if scope.unmigrated else scope.fields())]

    def options(self) -> Json:
        """Return the `highlight` of a search."""
        options = self._options(self._whole_words)
        if thai := " ".join(filter(has_thai, (term.text for term in self._terms))):
            for field, fragments in self._texts.items():
                only_thai = {"highlight_query": {"match": {field.thai: thai}}, "no_match_size": 0}
                options["fields"][field.thai] = fragments | only_thai
        return options

    def mark_parts_of_words(self, hits: list[Json]) -> None:
        """Highlight anew the hits whose text has no mark, since they may match by a prefix or a part of a compound.

        The cluster must analyse the whole text again for this, so it is done for no others.
        """
        unmarked = {
            (hit["_index"], hit["_id"]): hit
            for hit in hits[:MAX_HIGHLIGHTED_AGAIN]
            if not any(one.matches for field in (Field.TITLE, Field.BODY) for one in snippets(hit, field))
        }
        if not (unmarked and self._patterns()):
            return
        options = self._options(lambda field: any_of([{"wildcard": {field: one}} for one in self._patterns()]))
        ids, size = {"ids": {"values": [id_ for _, id_ in unmarked]}}, len(unmarked) * len(self._scope.infos)
        for again in self._scope.search(ids, highlight=options, source=False, size=size)["hits"]["hits"]:
            hit = unmarked.get((again["_index"], again["_id"]), {})
            marked = {field: texts for field, texts in hit.get("highlight", {}).items() if MATCH_START in texts[0]}
            hit["highlight"] = again.get("highlight", {}) | marked

    def whole(self, hit: Json, field: Field, text: str) -> Snippet:
        """Return a field that was highlighted whole. Any part of a name matches, which the cluster cannot mark."""
        parts = [term.text for term in self._terms if len(term.text) >= MIN_NAME_PART_LENGTH]
        return next(iter(snippets(hit, field)), None) or Snippet.from_parts(text, parts if field == Field.NAME else [])

    def properties(self, hit: Json) -> dict[str, Snippet]:
        """Return the properties in which a hit matches, by their short names."""
        marked = hit.get("highlight", {})
        return {
            name.rpartition(".")[2]: Snippet.from_marked(marked[name][0]) for name in self._properties if name in marked
        }

    def _options(self, query_for: Callable[[Field], Json]) -> Json:
        texts = {field: fragments | {"highlight_query": query_for(field)} for field, fragments in self._texts.items()}
        properties = dict.fromkeys(self._properties if self._terms else (), OF_A_PROPERTY)
        return {"fields": texts | properties, "highlight_query": query_for(Field.PROPERTIES), **MARKS}

    def _whole_words(self, field: Field) -> Json:
        return any_of(
            [
                {"match" if isinstance(term, Word) and is_cjk(term.text) else "match_phrase": {field: spelling}}
                for term in self._terms
                for spelling in sorted({*spellings(term.text), *_umlaut_spellings(term.text)})
            ]
        )

    def _patterns(self) -> list[str]:
        """Return the wildcards for the longer words that hold one of the query's."""
        return [
            f"{'' if isinstance(term, Prefix) else '*'}{wildcard_literal(_start_of_stem(term.text))}*"
            for term in self._terms[:MAX_PATTERNS]
            if isinstance(term, Prefix) or (isinstance(term, Word) and len(term.text) >= MIN_PART_LENGTH)
        ]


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
