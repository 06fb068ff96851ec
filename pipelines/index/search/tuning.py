"""What a configuration changes about searches: synonyms, pinned files and the weights of sources."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, cast

from pydantic import AfterValidator, Field, field_validator

from pipelines.index.search.syntax.paths import PastedPath, parse_path
from pipelines.index.search.syntax.scripts import folded
from pipelines.index.search.syntax.synonyms import Synonyms
from pipelines.settings import Settings, one_or_many


def _comparable(query: str) -> str:
    """Return a query without the differences of case, accents, spacing and punctuation."""
    return " ".join(re.sub(r"""[,.!?¿¡"'“”]""", " ", folded(query)).split())


class Pin(Settings, frozen=True, coerce_numbers_to_str=True):
    """One entry of `pins`: a file that comes first for some queries."""

    queries: Annotated[
        tuple[Annotated[str, AfterValidator(_comparable), Field(min_length=1)], ...], one_or_many, Field(min_length=1)
    ]
    file: str
    """`SOURCE:/PATH`, or the file's link."""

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
        return _comparable(query) in self.queries


@dataclass(frozen=True)
class Tuning:
    synonyms: Synonyms = ()
    pins: Sequence[Pin] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    """What the scores of each source's files are multiplied by, where that is not 1."""
    unstored_fields: frozenset[str] = frozenset()
    """The mapped fields that can be searched, but whose values must never be shown."""


NO_TUNING = Tuning()
