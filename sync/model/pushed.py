"""A document of a custom source as it was sent, from which everything that is indexed for it can be derived."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from connectors import Access, Item
from connectors.naming import name_in_path
from pipelines.extract.content import Content, MappedField
from pipelines.extract.properties import MAX_COMMON_LENGTH
from pipelines.extract.text.cleaning import cut, one_line, printable, squeezed_if_over
from pipelines.extract.text.layout import layout_of
from sync.model.permissions import as_readers

SentFields = dict[str, Any]
"""A document's fields as a script sent them. Their names and values are the script's own."""

ALLOW, DENY, LAST_UPDATED = "_allow_permissions", "_deny_permissions", "last_updated"
KEPT_ON_UPDATE = (ALLOW, DENY, LAST_UPDATED)
"""An update that leaves one of these out keeps its value."""
AS_PROPERTIES = ("title", "author", "subject", "description", "keywords")
IN_OUR_FIELDS = {*AS_PROPERTIES, *KEPT_ON_UPDATE, "body", "url", "created_at", "created_by", "updated_by", "mime_type"}
SENT = "sent:"
VALUE_SIZE = 200  # A value costs the cluster about as much as this many bytes of text.


class Upload(BaseModel, frozen=True):
    """A file that came with a pushed document, and what was extracted from it."""

    name: str
    size: int
    content: Content


class Pushed(BaseModel, frozen=True):
    """One version of a pushed document. The names of these fields are part of the stored format."""

    id: str
    sent: SentFields
    pushed_at: datetime
    max_text_size: int
    upload: Upload | None = None
    had_own_readers: bool = False
    """An earlier version named readers, so an empty list now means nobody, and not the source's readers."""
    is_export: bool = Field(default=False, exclude=True)
    """It comes from `export`, and so lacks nothing that an earlier version could add. This is not stored."""

    def replacing(self, earlier: Self) -> Self:
        """Return this version, with all that an update keeps of the one before it."""
        if self.is_export:
            return self
        kept = {name: earlier.sent[name] for name in KEPT_ON_UPDATE if name in earlier.sent}
        upload = self.upload or (None if "body" in self.sent else earlier.upload)
        had_own_readers = self.had_own_readers or earlier.has_own_readers()
        return self.model_copy(update={"sent": kept | self.sent, "upload": upload, "had_own_readers": had_own_readers})

    def own_fields(self) -> SentFields:
        """Return the values that go under `fields`. Booleans become text, since a number's subfield refuses them."""
        return {
            name: self._texts(name) if any(isinstance(one, bool) for one in self._values(name)) else value
            for name, value in self.sent.items()
            if name not in IN_OUR_FIELDS and self._values(name)
        }

    def size(self) -> int:
        """Estimate the bytes that it takes to write. It is stored as it was sent, and again as it is indexed."""
        return 2 * len(self.model_dump_json()) + VALUE_SIZE * count_values(self.sent)

    def has_own_readers(self) -> bool:
        return self.had_own_readers or bool(self.sent.get(ALLOW))

    def item(self, source: str, default_readers: frozenset[str]) -> Item:
        name = self.upload.name if self.upload else self._line("title") or self._line("name") or self.id
        grants = as_readers(source, self.sent.get(ALLOW, [])) if self.has_own_readers() else default_readers
        return Item(
            id=self.id,
            name=name_in_path(name),
            locator="",
            version=hashlib.sha256(self.model_dump_json().encode()).hexdigest(),
            access=Access(grants=grants, denies=as_readers(source, self.sent.get(DENY, []))),
            size=self.upload.size if self.upload else None,
            exported=not self.upload,  # A title has no extension.
            created_at=parse_time(self.sent.get("created_at")),
            updated_at=parse_time(self.sent.get(LAST_UPDATED)) or self.pushed_at,
            url=(url := self._line("url", 8000)) and url.replace("{path}", "%7Bpath%7D").replace("{path:", "%7Bpath:"),
            mime_type=self._line("mime_type"),
            created_by=self._line("created_by"),
            updated_by=self._line("updated_by"),
        )

    def content(self) -> Content:
        content = self.upload.content if self.upload else Content("empty", "It was sent with no body.")
        if text := printable("\n".join([*self._texts("body"), content.body or ""])) if self._texts("body") else None:
            text = squeezed_if_over(text, self.max_text_size)
            body = cut(text, self.max_text_size)
            content = replace(
                content, status="ok", reason="It was sent with its text.", body=body, layout=layout_of(body)
            )
            if body != text:
                content = replace(content, status="truncated", reason="The text was cut at max_text_size.")
        common = {name: [line] for name in AS_PROPERTIES if (line := self._line(name))}
        own = {name: [one_line(text) for text in self._texts(name)] for name in self.own_fields()}
        return replace(
            content,
            properties=content.properties | common | {f"{SENT}{name}": texts for name, texts in own.items()},
            lead=self._line("title") or (content.lead if self.upload else self._line("name")),
            fields=[*content.fields, *(MappedField(name, [f"{SENT}{name}"], True, True) for name in own)],
            conditions=[],
        )

    def _values(self, name: str) -> list[object]:
        value = self.sent.get(name)
        return [one for one in (value if isinstance(value, list) else [value]) if one is not None]

    def _texts(self, name: str) -> list[str]:
        return [one if isinstance(one, str) else json.dumps(one) for one in self._values(name)]

    def _line(self, name: str, max_length: int = MAX_COMMON_LENGTH) -> str | None:
        return one_line(", ".join(self._texts(name)))[:max_length] or None


def count_values(fields: SentFields) -> int:
    """Count a document's values, apart from its permissions, which have a limit of their own."""
    values = (value for name, value in fields.items() if name not in (ALLOW, DENY))
    return sum(max(len(value), 1) if isinstance(value, list) else 1 for value in values)


def parse_time(value: object) -> datetime | None:
    """Parse a time in ISO 8601, which is in UTC if it names no zone. Returns None for anything else."""
    with suppress(TypeError, ValueError, OverflowError):
        parsed = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return None
