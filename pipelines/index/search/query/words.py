"""Builds the queries that match one word, phrase or prefix in a file's text and name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pipelines.index.raw import Json
from pipelines.index.schema.analysis import ENGLISH_WORDS, MAX_PART_LENGTH, MIN_PART_LENGTH, SUFFIXING_LETTERS
from pipelines.index.schema.clauses import wildcard_literal
from pipelines.index.schema.fields import Field
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.scripts import HIRAGANA, KATAKANA, folded, has_thai, is_cjk
from pipelines.index.search.syntax.terms import Phrase, Prefix, Word

Weights = Mapping[Field, float]

TIE_BREAKER = 0.2
EXACT_BOOST = 0.15
PART_BOOST = 0.3
BEGINNING_BOOST = 1.5
NAME_PART_BOOST = 1.0
FOLDER_BOOST = 0.3
MAX_PREFIX_EXPANSIONS = 200
MIN_UNMISTAKABLE_LENGTH = 9
"""A shorter word is not looked for inside English ones, or "nation" would find "international"."""
_SHORT_AND_ENGLISH = {
    "must_not": {"exists": {"field": Field.LANGUAGE}},  # A text of under 200 letters is given no language.
    "filter": {"terms": {Field.BODY.exact: ENGLISH_WORDS}},
}
ENGLISH: list[Json] = [{"term": {Field.LANGUAGE: "en"}}, {"bool": _SHORT_AND_ENGLISH}]
SUFFIXED_WORD = re.compile(f"[{SUFFIXING_LETTERS}]{{{MIN_PART_LENGTH},}}")
# A Japanese particle between two words or after the last, and a Korean one at a word's end.
PARTICLE = re.compile(f"(?<=[^{HIRAGANA}])[のをにがはでとへやも](?![{HIRAGANA}])|(?<=..)(?:에서|[는은를을의에])$")
SPELLED_OUT_UMLAUT = re.compile("(?<=[aou])e", re.IGNORECASE)
JOINING_SIGNS = re.compile(r"[-\u2010\u2011()]|(?<=\d),(?=\d{3}(?!\d))")


@dataclass(frozen=True)
class WordMatcher:
    """Matches terms in some of a file's fields, each with its weight."""

    scope: Scope
    weights: Weights
    is_detailed: bool = True
    """If not, it leaves out the forms and places that matter least, so that a long query has few enough clauses."""
    is_english: bool = False
    """If so, parts of words add nothing to a score, or files in other languages would outrank the English ones."""

    def match(self, term: Word | Phrase | Prefix) -> Json:
        """Match the files that have this term in any form that counts as having it."""
        if isinstance(term, Phrase):
            return any_of([self.exact(spelling) for spelling in spellings(term.text, keep_case=True)])
        if isinstance(term, Prefix):
            return self._prefix(term.text)
        if is_cjk(term.text):
            covered = [any_of([self.stems(one) for one in options]) for options in cjk_coverage(term.text)]
            return any_of(
                [{"bool": {"filter": covered, "should": self.any_part(term.text)}}, *self._in_name(term.text)]
            )
        return any_of([self.inflected(term.text), *self._other_forms(term.text)])

    def inflected(self, text: str) -> Json:
        """Match a word with any ending, and with or without the hyphens and brackets inside it."""
        if has_thai(text):
            return any_of([self._multi_match(text, "thai", operator="and"), self.stems(text)])
        return {"dis_max": {"queries": [self.stems(spelling) for spelling in spellings(text)]}}

    def stems(self, text: str, **options: object) -> Json:
        return self._multi_match(text, type="phrase", **options)

    def exact(self, text: str, **options: object) -> Json:
        if has_thai(text):
            return any_of([self._multi_match(text, "thai", type="phrase"), self.stems(text)])
        return self._in_exact_fields(text, type="phrase", **options)

    def any_part(self, text: str) -> Json:
        """Match any of the words in a run of a script that has no spaces."""
        if not has_thai(text):
            return self._multi_match(text)
        # An index with the operator's own analyzer has no Thai form, but that analyzer may be the Thai one.
        return {"dis_max": {"queries": [self._multi_match(text, "thai"), self._multi_match(text)]}}

    def similar(self, text: str) -> list[Json]:
        """Match words that begin like this one. That speaks for a file, but does not count as having the word."""
        word = max(SUFFIXED_WORD.findall(text), key=len, default="")
        if not word or self.is_english or not self.is_detailed:
            return []
        return [{"bool": {"must": self._part(word[:MIN_PART_LENGTH], BEGINNING_BOOST), "must_not": ENGLISH}}]

    def _other_forms(self, text: str) -> Iterator[Json]:
        if not self.is_detailed:
            return
        yield self.exact(text, boost=EXACT_BOOST)
        if re.fullmatch(r"[1-9][0-9]{3,14}", text):  # It may be an amount that has its cents after it.
            yield self.exact(f"{int(text):,}", boost=EXACT_BOOST)
        if SUFFIXED_WORD.fullmatch(text):
            yield from map(self._in_longer_word, dict.fromkeys([text, SPELLED_OUT_UMLAUT.sub("", text)]))
        yield from self._in_name(text)

    def _in_longer_word(self, word: str) -> Json:
        """Match a compound or an inflected form that holds this word."""
        stem = _without_ending(word)
        # No longer part is indexed, so the end of a long word is checked by itself.
        end = [self._start_of_part(stem[-MIN_UNMISTAKABLE_LENGTH:])] if len(stem) > MAX_PART_LENGTH else []
        return {
            "bool": {
                "filter": [self._start_of_part(stem), *end],
                "should": [] if self.is_english else self._part(stem, PART_BOOST),
                "must_not": ENGLISH if len(word) < MIN_UNMISTAKABLE_LENGTH else [],
            }
        }

    def _start_of_part(self, text: str) -> Json:
        """Match this text at the start of a word, or further on in a compound."""
        start = folded(text)[:MAX_PART_LENGTH]
        return any_of([{"prefix": {f"{field}.parts": start}} for field in self.weights])

    def _in_name(self, text: str) -> Iterator[Json]:
        """Match any part of a file's name and, for the operator, the words of its path."""
        if not self.is_detailed:
            return
        in_name: list[Json] = [{"match_phrase": {Field.NAME_PARTS: text}}]
        if self.scope.has_own_analyzer:  # A wildcard is slower, but needs no analyzer of ours.
            pattern = {"value": f"*{wildcard_literal(text[:100])}*", "case_insensitive": True}
            in_name.append({"wildcard": {Field.NAME_PARTS: pattern}})
        yield {"constant_score": {"filter": any_of(in_name), "boost": NAME_PART_BOOST}}
        if self.scope.viewer.is_operator:
            in_path = {"match_phrase": {Field.PATH_WORDS: text}}
            yield {"constant_score": {"filter": in_path, "boost": FOLDER_BOOST}}

    def _prefix(self, text: str) -> Json:
        if re.fullmatch(r"[^\W_]+", text) and not (is_cjk(text) or has_thai(text)):
            # The stems have the parts of YearlyBudget, and Müller without its umlaut.
            in_stems: list[Json] = [{"prefix": {field: folded(text[:100])}} for field in self.weights]
            return {"dis_max": {"queries": [self._in_exact_fields(text[:100], type="bool_prefix"), *in_stems]}}
        if is_cjk(text) or has_thai(text):  # Their words are found inside longer ones anyway.
            return self.exact(text)
        return self._in_exact_fields(text, type="phrase_prefix", max_expansions=MAX_PREFIX_EXPANSIONS)

    def _part(self, text: str, boost: float) -> Json:
        return self._multi_match(text, "parts", type="phrase", boost=boost)

    def _in_exact_fields(self, text: str, **options: object) -> Json:
        exact = self._multi_match(text, "exact", **options)
        if not self.scope.unmigrated:
            return exact
        # An index in format 3 has only stems, which must do until it is migrated.
        old = {"terms": {"_index": self.scope.unmigrated}}
        return any_of([exact, {"bool": {"filter": old, "must": self._multi_match(text, **options)}}])

    def _multi_match(self, text: str, form: str | None = None, /, **options: object) -> Json:
        fields = [f"{field}{f'.{form}' if form else ''}^{weight}" for field, weight in self.weights.items()]
        return {"multi_match": {"query": text, "fields": fields, "tie_breaker": TIE_BREAKER, **options}}


def has_name(name: str) -> Json:
    """Match the files and folders that may have this name, even if it is all punctuation and so has no words."""
    return any_of([{"match_phrase": {Field.NAME: name}}, {"term": {Field.NAME.keyword: name}}])


def any_of(queries: list[Json]) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}} if queries else {"match_none": {}}


def cjk_coverage(word: str) -> list[tuple[str, ...]]:
    """Return, for each character that matters, the pieces of the word of which a file must have one.

    Nothing marks where one Chinese or Japanese word ends, so a character may pair with either neighbour. That finds
    有給休暇申請 in 有給休暇の申請. A loanword in katakana is one piece.
    """
    coverage: list[tuple[str, ...]] = []
    for piece in re.findall(f"[{KATAKANA}]{{2,}}|(?:(?![{KATAKANA}]{{2}})\\S)+", PARTICLE.sub(" ", word)):
        pairs = [piece[at : at + 2] for at in range(len(piece) - 1)]
        if len(piece) == 1 or re.fullmatch(f"[{KATAKANA}]+", piece):
            coverage.append((piece,))
        else:
            coverage += (tuple(pairs[max(at - 1, 0) : at + 1]) for at in range(len(piece)))
    return list(dict.fromkeys(coverage))


def spellings(text: str, *, keep_case: bool = False) -> list[str]:
    """Return a text as it is, and as one word if it has parts, as Wi-Fi, 401(k), WiFi and 48,250 have."""
    joined = JOINING_SIGNS.sub("", text)
    has_parts = joined != text or (not keep_case and text[1:] != text[1:].lower() and not text.isupper())
    is_other_number = joined.isdecimal() and len(joined) < 4  # The range 1-5 is not 15.
    return [text, joined.lower()] if has_parts and not is_other_number else [text]


def _without_ending(word: str) -> str:
    """Cut off what is likely an ending in any language. A short word keeps more, or it would begin too many others."""
    return word[:-2] if len(word) > 9 else re.sub("(?<=.{6})(?:e[ns]?|s)$", "", word)
