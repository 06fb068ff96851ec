"""Suggests a query for "Did you mean".

The cluster's suggesters draw on the words of every document, so we take words from files that the person finds.
"""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.search.highlights import MARKS, snippets
from pipelines.index.search.parse import folded
from pipelines.index.search.query import match_query
from pipelines.index.search.scope import Scope

FIELDS = (Field.TITLE, Field.BODY)
MAX_TERMS = 6
WORD_LENGTHS = range(4, 30)
MAX_SUFFIX_LENGTH = 4
MIN_SIMILARITY = 0.75


def corrected(scope: Scope, terms: Sequence[str]) -> list[str] | None:
    """Given terms that find nothing, return similar ones that find something, if there are any."""
    if len(terms) > MAX_TERMS:
        return None
    better = [term if _finds(scope, [term]) else _nearest_word(scope, term) or term for term in terms]
    return better if better != list(terms) and _finds(scope, better) else None


def _finds(scope: Scope, terms: Sequence[str]) -> bool:
    return bool(scope.search(match_query(scope, terms), size=0, track_total_hits=1)["hits"]["total"]["value"])


def _nearest_word(scope: Scope, term: str) -> str | None:
    if not ((word := folded(term)).isalpha() and len(word) in WORD_LENGTHS):
        return None
    # The index holds stems, and a typo in a word's ending keeps the word from being stemmed.
    stems = {word[: max(len(word) - cut, WORD_LENGTHS.start)] for cut in range(0, MAX_SUFFIX_LENGTH + 1, 2)}
    similar: list[Json] = [
        {"fuzzy": {field: {"value": stem, "max_expansions": 50}}} for field in FIELDS for stem in sorted(stems)
    ]
    swapped = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    similar.append({"multi_match": {"query": " ".join(swapped), "fields": FIELDS}})
    highlight = {"fields": {field: {"fragment_size": 20, "number_of_fragments": 10} for field in FIELDS}, **MARKS}
    hits = scope.search({"bool": {"should": similar}}, highlight=highlight, source=False, size=10)["hits"]["hits"]
    marked = (snippet for hit in hits for field in FIELDS for snippet in snippets(hit, field))
    seen = Counter(piece.lower() for snippet in marked for piece, is_match in snippet.pieces() if is_match)
    spellings = {folded(spelling): spelling for spelling, _ in reversed(seen.most_common())}
    return next((spellings[match] for match in get_close_matches(word, spellings, 1, MIN_SIMILARITY)), None)
