"""The `synonyms` setting, and how it widens a query."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from pipelines.index.search.syntax.scripts import folded
from pipelines.index.search.syntax.terms import Clause, Query, Word

# These leave other languages' words alone, or are those that the index has too.
STEMMERS = ("english", "russian", "arabic", "greek", "hindi")
# These would make short English words equal, such as "leave" and "leaver".
LONG_WORD_STEMMERS = ("german", "french", "spanish", "italian", "portuguese", "dutch", "swedish", "finnish", "turkish")
MIN_LONG_STEM_LENGTH = 6
MAX_WORD_LENGTH = 50
COMMA = re.compile("[,、，]")  # noqa: RUF001


def _group(entries: tuple[str, ...]) -> tuple[str, ...]:
    group = tuple(dict.fromkeys(filter(None, map(str.strip, entries))))
    if len(group) < 2 or any("=>" in entry for entry in group):
        raise ValueError("should list two or more words or phrases that mean the same, such as `holiday, time off`")
    return group


split_at_commas = BeforeValidator(lambda value: COMMA.split(value) if isinstance(value, str) else value)
Synonyms = tuple[Annotated[tuple[str, ...], split_at_commas, AfterValidator(_group)], ...]


def with_synonyms(query: Query, synonyms: Synonyms) -> Query:
    """Give each word its synonyms. A run of words that has some, such as "time off", becomes one clause."""
    return replace(query, clauses=tuple(_widened(query.clauses, synonyms))) if synonyms else query


def _widened(clauses: Sequence[Clause], synonyms: Synonyms) -> Iterator[Clause]:
    longest, start = max(len(entry.split()) for group in synonyms for entry in group), 0
    while start < len(clauses):
        clause, length = clauses[start], 1
        for end in range(min(start + longest, len(clauses)), start + 1, -1):
            words = [one.word or "" for one in clauses[start:end]]
            if all(words) and _synonyms_of(" ".join(words), synonyms):
                clause, length = Clause((Word(" ".join(words)),)), end - start
                break
        found = (one for term in clause.terms if isinstance(term, Word) for one in _synonyms_of(term.text, synonyms))
        yield replace(clause, synonyms=tuple(dict.fromkeys(map(Word, found))))
        start += length


def _synonyms_of(text: str, synonyms: Synonyms) -> list[str]:
    words = text.split()
    candidates = {one for stem in _stems(words[0]) for one in _by_first_stem(synonyms).get(stem, ())} if words else ()
    return [
        other
        for entry, group in sorted(candidates)
        if are_same_words(entry.split(), words)
        for other in group
        if other != entry
    ]


def are_same_words(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether two runs of words differ only in their case, accents and endings."""
    return len(ours) == len(theirs) and all(_stems(a) & _stems(b) for a, b in zip(ours, theirs, strict=True))


@lru_cache(2)
def _by_first_stem(synonyms: Synonyms) -> dict[str, list[tuple[str, tuple[str, ...]]]]:
    index: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
    for group in synonyms:
        for entry in group:
            for stem in _stems(entry.split()[0]):
                index.setdefault(stem, []).append((entry, group))
    return index


@lru_cache(20_000)
def _stems(word: str) -> frozenset[str]:
    """Return what the word may be a form of, since its language is unknown."""
    import snowballstemmer  # It is slow to load, and most configurations have no synonyms.

    def stem(language: str) -> str:
        return folded(snowballstemmer.stemmer(language).stemWord(word.lower()[:MAX_WORD_LENGTH]))

    long_stems = (one for one in map(stem, LONG_WORD_STEMMERS) if len(one) >= MIN_LONG_STEM_LENGTH)
    return frozenset({folded(word), *map(stem, STEMMERS), *long_stems})
