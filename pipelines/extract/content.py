"""The outcome of extraction, as it is stored with a document."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pipelines.extract.kinds import kind_of
from pipelines.parsers import Properties

Status = Literal[
    "ok",
    "truncated",
    "empty",
    "encrypted",
    "too_large",
    "unsupported",
    "restricted",
    "disabled",
    "failed",
    "excluded",
    "hidden",
    "skipped",
]


class MappedField(NamedTuple):
    """A field that the configuration names, with the properties of one file that fill it."""

    name: str
    properties: list[str]
    """The names of the properties whose values it takes."""
    searchable: bool
    stored: bool


@dataclass(frozen=True)
class Content:
    """A file's text, properties and thumbnail, or the reason why it has none.

    None of it depends on the file's name. The names of these fields are stored in the index, so they cannot change.
    """

    status: Status
    reason: str
    mime_type: str | None = None
    digest: str | None = None
    """The SHA-256 of the bytes, by which copies are known across sources."""
    body: str | None = None
    thumbnail: str | None = None
    properties: Properties = field(default_factory=dict)
    """Each property's values, by name. Properties that most formats have use the names in `properties.COMMON`."""
    lead: str | None = None
    """The fallback title: a PDF's first large text, a workbook's first sheet name, a text's first line."""
    headings: list[str] = field(default_factory=list)
    fields: list[MappedField] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    """The settings and programs on which this outcome depends. See `Dependencies`."""
    layout: str = ""
    """Where the body's lines and cells end. See `layout_of`."""
    may_copy: bool | None = None
    """False if a PDF forbids copying its text, or we supplied a password. Format 3 did not record it."""

    def first(self, name: str) -> str | None:
        """The first value of the property with this name."""
        return next(iter(self.properties.get(name, [])), None)

    def values_of(self, names: Iterable[str]) -> list[str]:
        """The distinct values of the properties with these names."""
        return list(dict.fromkeys(value for name in names for value in self.properties[name]))

    def is_protected(self) -> bool:
        """Whether its text must not be shown whole. Where that was not recorded, any doubt counts."""
        if self.may_copy is not None:
            return not self.may_copy
        # A PDF has a thumbnail only if it allows copying, and any mail or archive may hold one that does not.
        may_have_a_pdf = kind_of(self.mime_type or "") in ("pdf", "mail", "archive") and not self.thumbnail
        return may_have_a_pdf or any(one.startswith("passwords=") for one in self.conditions)

    def size(self) -> int:
        """Roughly how many characters it adds to a stored document."""
        values = (value for values in (self.headings, *self.properties.values()) for value in values)
        return len(self.body or "") + len(self.thumbnail or "") + len(self.layout) + 2 * sum(map(len, values))
