"""Asks the cluster to mark a query's words in the hits, and reads what it has marked."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from pipelines.index.raw import Json
from pipelines.index.schema.analysis import MIN_PART_LENGTH
from pipelines.index.schema.clauses import wildcard_literal
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.file_ids import FileId, any_of_files
from pipelines.index.search.highlights.excerpts import best_excerpts
from pipelines.index.search.highlights.snippet import MATCH_END, MATCH_START, Snippet
from pipelines.index.search.query.operators import text_of
from pipelines.index.search.query.words import SPELLED_OUT_UMLAUT, any_of, spellings
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.scripts import folded, has_thai, is_cjk
from pipelines.index.search.syntax.terms import Operator, Phrase, Prefix, Query, Word

MARKS = {"pre_tags": [MATCH_START], "post_tags": [MATCH_END]}
# To cut fragments, the cluster looks for each sentence from the start of the text. On a long file that takes minutes,
# and cannot be cancelled. So it marks every text whole, and we choose the excerpts.
WHOLE: Json = {"number_of_fragments": 0}
FILES_AT_ONCE = 10  # Each comes with its whole text.
# A query matches all properties through one field that they are copied to, so their own names play no part.
OF_A_PROPERTY: Json = WHOLE | {"require_field_match": False}
TEXT_FIELDS = {Field.TITLE, Field.BODY, Field.TITLE.thai, Field.BODY.thai}
NAMED_PROPERTIES = (Field.AUTHOR, Field.SUBJECT, Field.KEYWORDS)
PROPERTY_LENGTH = 160
EXCERPTS = 2
MAX_PATTERNS = 10
MAX_PATTERN_LENGTH = 12
MAX_HIGHLIGHTED_AGAIN = 2 * FILES_AT_ONCE
MIN_NAME_PART_LENGTH = 3

Highlight = dict[str, list[str]]
"""The marked texts of one file, by field, as the cluster gives them."""


class Marks(NamedTuple):
    """Where one file has a query's words."""

    title: Snippet
    name: Snippet
    body: list[Snippet]
    """The text's best excerpts, or its beginning if it has no match.

    With no `snippet_length` it is the whole text, or nothing if that has no match.
    """
    properties: dict[str, Snippet]
    """Those that match, by their short names."""


class Highlighter:
    """Marks one query's terms and their synonyms: in the title, the name, the properties, and the body."""

    def __init__(self, scope: Scope, query: Query, snippet_length: int | None) -> None:
        self._scope = scope
        self._snippet_length = snippet_length
        self._terms = _terms(query)
        self._texts: Mapping[Field, Json] = {
            Field.BODY: WHOLE | {"no_match_size": snippet_length or 0},
            **dict.fromkeys((Field.TITLE, Field.NAME), WHOLE),
        }
        # In format 3 mapped fields have no offsets, and a very long value would fail the search.
        self._properties = [*NAMED_PROPERTIES, *([] if scope.unmigrated else scope.fields())]

    def marks(self, hits: list[Json]) -> Iterator[Marks]:
        """Yield each hit's marks. The hits must have their title and name."""
        for first in range(0, len(hits), FILES_AT_ONCE):
            batch = {FileId.of(hit): IndexedDocument.from_hit(hit) for hit in hits[first : first + FILES_AT_ONCE]}
            found = self._ask(batch, self._for_whole_words())
            if first < MAX_HIGHLIGHTED_AGAIN:
                found |= self._with_parts_of_words(found)
            yield from (self._marks(file, found.get(file_id, {})) for file_id, file in batch.items())

    def _ask(self, files: Collection[FileId], options: Json) -> dict[FileId, Highlight]:
        answer = self._scope.search(any_of_files(files), highlight=options, source=False, size=len(files))
        return {FileId.of(hit): hit.get("highlight", {}) for hit in answer["hits"]["hits"]}

    def _with_parts_of_words(self, found: Mapping[FileId, Highlight]) -> dict[FileId, Highlight]:
        """Highlight anew the files whose text has no mark, since they may match by a prefix or a part of a compound.

        The cluster must analyse the whole text again for this, so it is done for no others.
        """
        unmarked = [file for file, one in found.items() if not _marked(one).keys() & TEXT_FIELDS]
        if not (unmarked and self._patterns()):
            return {}
        options = self._options(lambda field: any_of([{"wildcard": {field: one}} for one in self._patterns()]))
        return {file: again | _marked(found[file]) for file, again in self._ask(unmarked, options).items()}

    def _marks(self, file: IndexedDocument, highlight: Highlight) -> Marks:
        body = snippets(highlight, Field.BODY)
        if body and self._snippet_length:
            body = best_excerpts(body[0], self._snippet_length, EXCERPTS)
        # Any part of a name matches, which the cluster cannot mark.
        parts = [term.text for term in self._terms if len(term.text) >= MIN_NAME_PART_LENGTH]
        return Marks(
            next(iter(snippets(highlight, Field.TITLE)), None) or Snippet(file.title, []),
            next(iter(snippets(highlight, Field.NAME)), None) or Snippet.from_parts(file.name, parts),
            body,
            {name.rpartition(".")[2]: _of_property(highlight[name]) for name in self._properties if name in highlight},
        )

    def _for_whole_words(self) -> Json:
        options = self._options(self._whole_words)
        if thai := " ".join(filter(has_thai, (term.text for term in self._terms))):
            for field in self._texts:
                options["fields"][field.thai] = WHOLE | {"highlight_query": {"match": {field.thai: thai}}}
        return options

    def _options(self, query_for: Callable[[Field], Json]) -> Json:
        texts = {field: options | {"highlight_query": query_for(field)} for field, options in self._texts.items()}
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


def snippets(highlight: Highlight, field: Field) -> list[Snippet]:
    return [Snippet.from_marked(text) for text in highlight.get(field.thai) or highlight.get(field, [])]


def _of_property(matching_values: list[str]) -> Snippet:
    return best_excerpts(Snippet.from_marked(", ".join(matching_values)), PROPERTY_LENGTH, 1)[0]


def _marked(highlight: Highlight) -> Highlight:
    return {field: texts for field, texts in highlight.items() if MATCH_START in texts[0]}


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
