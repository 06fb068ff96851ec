"""A document of a custom source, from which all that is indexed of it can be made again."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime
from typing import Self

from pydantic import BaseModel

from connectors import Access, Item
from connectors.naming import name_in_path
from pipelines.extract import Content
from pipelines.extract.content import MappedField
from pipelines.extract.properties import LONGEST_COMMON
from pipelines.extract.text import cut, one_line, printable, squeezed_if_over
from pipelines.index.cluster import Json
from sync.custom.permissions import as_readers
from sync.custom.validation import ALLOW, DENY, LAST_UPDATED, LASTING, count_values, moment

AS_PROPERTIES = ("title", "author", "subject", "description", "keywords")
IN_OUR_FIELDS = {*AS_PROPERTIES, *LASTING, "body", "url", "created_at", "created_by", "updated_by", "mime_type"}
SENT = "sent:"
VALUE_SIZE = 200  # A value costs the cluster about as much as this many bytes of text.


class Upload(BaseModel, frozen=True):
    name: str
    size: int
    content: Content


class Pushed(BaseModel, frozen=True):
    id: str
    sent: Json
    pushed_at: datetime
    max_text_size: int
    upload: Upload | None = None
    had_own_readers: bool = False
    """An earlier version named readers, so an empty list now means nobody, and not the source's readers."""

    def replacing(self, earlier: Self) -> Self:
        """This version, with all that an update keeps of the one before it."""
        lasting = {name: earlier.sent[name] for name in LASTING if name in earlier.sent}
        upload = self.upload or (None if "body" in self.sent else earlier.upload)
        had_own_readers = self.had_own_readers or earlier.has_own_readers()
        return self.model_copy(
            update={"sent": lasting | self.sent, "upload": upload, "had_own_readers": had_own_readers}
        )

    def own_fields(self) -> Json:
        """Those that go under `fields`. The cluster takes a number for text, but not `true` for a number."""
        return {
            name: self._texts(name) if any(isinstance(one, bool) for one in self._values(name)) else value
            for name, value in self.sent.items()
            if name not in IN_OUR_FIELDS and self._values(name)
        }

    def size(self) -> int:
        """Roughly how many bytes it takes to write. It is stored as it was sent, and again as it is indexed."""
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
            created_at=moment(self.sent.get("created_at")),
            updated_at=moment(self.sent.get(LAST_UPDATED)) or self.pushed_at,
            url=(url := self._line("url", 8000)) and url.replace("{path}", "%7Bpath%7D"),
            mime_type=self._line("mime_type"),
            created_by=self._line("created_by"),
            updated_by=self._line("updated_by"),
        )

    def content(self) -> Content:
        content = self.upload.content if self.upload else Content("empty", "It was sent with no body.")
        if text := printable("\n".join([*self._texts("body"), content.body or ""])) if self._texts("body") else None:
            text = squeezed_if_over(text, self.max_text_size)
            body = cut(text, self.max_text_size)
            content = replace(content, status="ok", reason="It was sent with its text.", body=body)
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

    def _line(self, name: str, longest: int = LONGEST_COMMON) -> str | None:
        return one_line(", ".join(self._texts(name)))[:longest] or None
