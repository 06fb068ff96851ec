"""Corrects the words of a query that no file has.

The cluster's suggesters draw on the words of every document, so we take words from files that the person finds.
"""

import re
from collections import Counter
from dataclasses import replace
from difflib import get_close_matches

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.search.file_ids import FileId, any_of_files
from pipelines.index.search.highlights.highlighter import MARKS, snippets
from pipelines.index.search.query.ranking import RankedQuery
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.function_words import is_function_word
from pipelines.index.search.syntax.intent import content_clauses
from pipelines.index.search.syntax.scripts import folded, has_thai, is_cjk
from pipelines.index.search.syntax.terms import Clause, Query, Word

FIELDS = (Field.TITLE, Field.NAME, Field.BODY)
MAX_WORDS = 6
WORD_LENGTHS = range(4, 30)
MAX_SUFFIX_LENGTH = 4
MIN_SIMILARITY = 0.75
# Cutting a long text into sentences can take the cluster minutes.
BY_WORDS: Json = {"boundary_scanner": "word", "number_of_fragments": 20}
# To mark similar words, the cluster analyses each text again, which takes up to a second for a book.
LARGE_FILE_SIZE, MAX_LARGE_FILES = 200_000, 3


def corrected(scope: Scope, ranked: RankedQuery, filters: Json) -> Query | None:
    """Replace each word that no file has by a similar one from the files that pass the filters. None if none can be."""
    query = ranked.query
    suspects = [clause for clause in content_clauses(query) if _may_be_a_typo(clause.word or "")]
    if len(suspects) > MAX_WORDS:
        return None
    unknown = (clause for clause in suspects if not scope.has_match(ranked.clause(clause)))
    better = {
        clause: Clause((Word(word),)) for clause in unknown if (word := _nearest_word(scope, str(clause), filters))
    }
    clauses, as_typed = (tuple(better.get(one, one) for one in part) for part in (query.clauses, query.as_typed))
    return replace(query, clauses=clauses, as_typed=as_typed) if better else None


def _may_be_a_typo(word: str) -> bool:
    return word.isalpha() and len(word) in WORD_LENGTHS and not (is_cjk(word) or has_thai(word))


def _nearest_word(scope: Scope, typed: str, filters: Json) -> str | None:
    word = folded(typed)
    # Only the stems can be highlighted, and a typo in a word's ending keeps the word from being stemmed.
    stems = {word[: max(len(word) - cut, WORD_LENGTHS.start)] for cut in range(0, MAX_SUFFIX_LENGTH + 1, 2)}
    near_stems: list[Json] = [
        {"fuzzy": {field: {"value": stem, "fuzziness": 2 if stem == word else "AUTO", "max_expansions": 30}}}
        for field in FIELDS
        for stem in sorted(stems)
    ]
    swapped = " ".join(word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    near_words = [{"fuzzy": {field.exact: {"value": word, "boost": 10}}} for field in FIELDS]
    near = [*near_words, *near_stems, {"multi_match": {"query": swapped, "fields": FIELDS}}]
    marked = _marked_texts(scope, {"bool": {"should": near, "minimum_should_match": 1}}, filters)
    seen = Counter(one for text in marked for one in _words_in(text) if not is_function_word(one))
    spellings = {folded(spelling): spelling for spelling, _ in reversed(seen.most_common())}
    return next((spellings[match] for match in get_close_matches(word, spellings, 1, MIN_SIMILARITY)), None)


def _marked_texts(scope: Scope, similar: Json, filters: Json) -> list[str]:
    """Return the words that a query matches in its best hits."""
    hits = scope.search({"bool": {"must": similar, "filter": filters}}, source=[Field.SIZE])["hits"]["hits"]
    large = [hit for hit in hits if (hit["_source"].get(Field.SIZE) or 0) > LARGE_FILE_SIZE]
    if not (files := [FileId.of(hit) for hit in hits if hit not in large[MAX_LARGE_FILES:]]):
        return []
    highlight = {"fields": dict.fromkeys(FIELDS, BY_WORDS), "highlight_query": similar, **MARKS}
    return [
        text
        for hit in scope.search(any_of_files(files), highlight=highlight, source=False)["hits"]["hits"]
        for field in FIELDS
        for fragment in snippets(hit.get("highlight", {}), field)
        for text in fragment.marked_texts()
    ]


def _words_in(marked: str) -> list[str]:
    """A mark covers the whole of Wi-Fi or YearlyBudget, of which one part may have matched."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", marked).lower())
