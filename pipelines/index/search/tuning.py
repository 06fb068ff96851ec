"""What a configuration changes about searches: synonyms, pinned files and the weights of sources."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, cast

from pydantic import AfterValidator, field_validator

from pipelines.index.search.syntax.parse import PUNCTUATION, QUOTES
from pipelines.index.search.syntax.paths import PastedPath, parse_path
from pipelines.index.search.syntax.scripts import folded
from pipelines.index.search.syntax.synonyms import Synonyms, are_same_words, split_at_commas
from pipelines.settings import Settings

WORD = re.compile(rf"(?:(?<!\S)-)?[^\s{re.escape(PUNCTUATION + QUOTES)}]+(?::(?=\S))?")
MIN_INFLECTED_LENGTH = 4  # Or a pin for "IT" would be one for "its".


def _words(query: str) -> list[str]:
    """Return a query's words without their punctuation, apart from the signs that make them operators."""
    return WORD.findall(folded(query))


def _with_words(query: str) -> str:
    if not _words(query):
        raise ValueError("has a query with no word in it")
    return query


class Pin(Settings, frozen=True, coerce_numbers_to_str=True):
    """One entry of `pins`: a file that comes first for some queries."""

    queries: Annotated[tuple[Annotated[str, AfterValidator(_with_words)], ...], split_at_commas]
    file: str
    """`SOURCE:/PATH`, or the file's link."""

    @field_validator("queries", mode="before")
    @classmethod
    def _is_not_empty(cls, queries: object) -> object:
        if not queries:
            raise ValueError("should list at least one query, such as [holiday, time off]")
        return queries

    @field_validator("file")
    @classmethod
    def _names_one_file(cls, file: str) -> str:
        if not (pasted := parse_path(file)) or not (pasted.source or pasted.link):
            raise ValueError("should be a source and a path, such as handbook:/HR/Holiday policy.pdf, or a link")
        return file

    @property
    def location(self) -> PastedPath:
        return cast(PastedPath, parse_path(self.file))

    def is_for(self, query: str) -> bool:
        typed = _words(query)
        return any(
            own == typed or (len("".join(own)) >= MIN_INFLECTED_LENGTH and are_same_words(own, typed))
            for own in map(_words, self.queries)
        )


@dataclass(frozen=True)
class Tuning:
    synonyms: Synonyms = ()
    pins: Sequence[Pin] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    """What the scores of each source's files are multiplied by, where that is not 1."""
    unstored_fields: frozenset[str] = frozenset()
    """The mapped fields that can be searched, but whose values must never be shown."""


NO_TUNING = Tuning()
