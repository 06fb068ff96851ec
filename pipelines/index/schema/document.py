"""The layout of a stored document. `docs/index.md` describes each public field for users."""

import dataclasses
import hashlib
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from pipelines.index.raw import Json
from pipelines.index.schema.embedding import Embedding
from pipelines.index.schema.fields import Field
from pipelines.index.schema.timestamps import Timestamp

MAX_ID_BYTES = 512  # The cluster's limit for `_id`.


def document_id(item_id: str) -> str:
    """Return the `_id` of an item's document: the item's own id, or its hash if that is too long."""
    encoded = item_id.encode()
    return item_id if len(encoded) <= MAX_ID_BYTES else hashlib.sha256(encoded).hexdigest()


class ExtractionFields(BaseModel, frozen=True):
    """A document's `extraction` field, which tells how the last attempt to read the file went."""

    status: str | None = None
    reason: str | None = None
    key: str | None = None
    conditions: list[str] | None = None
    attempts: int | None = None
    retry_at: Timestamp | None = None


class SyncFields(BaseModel, frozen=True):
    """A document's `sync` field: docferry's own copy of the facts, from which the document can be written again.

    `item`, `place`, `text_audience`, `content` and `pushed` are JSON in a string, which `sync.model.codec` reads.
    The other fields repeat parts of them, so that they can be queried.
    """

    ref: str = ""
    identity: str | None = None
    parent: str | None = None
    ancestors: list[str] = []
    readers_until: Timestamp | None = None
    held_at: Timestamp | None = None
    recheck: str = "never"
    copy_hash: int = 0
    """A number for `copy_of`, which is quicker to count."""
    item: str = ""
    place: str = ""
    text_audience: str | None = None
    content: str | None = None
    pushed: str | None = None
    pushed_at: Timestamp | None = None
    unstored: dict[str, str | list[str]] | None = None
    """The values of mapped fields that are searchable, but are not to appear in `fields`."""
    takedown: str | None = None
    """The id of the take-down that hides it."""
    embedding: Embedding | None = None
    text_length: int = 0
    size: int | None = None
    """Roughly the bytes of this field, by which scrolls size their pages. Format 3 may lack it."""

    @property
    def metadata_size(self) -> int:
        """Roughly how many bytes the document has without its text."""
        return metadata_size(self.item, self.place) + len(self.text_audience or "")

    def with_size(self) -> Self:
        """Return these fields with `size` worked out from the others."""
        return self.model_copy(update={"size": self.metadata_size + len(self.content or "")})

    @property
    def document_size(self) -> int:
        """Roughly how many bytes the whole document has."""
        return self.text_length + self.metadata_size + (self.embedding.size if self.embedding else 0)


def metadata_size(item: str, place: str) -> int:
    """Estimate the bytes that these facts add to a document, which has its readers and ancestors twice."""
    return len(item) + 2 * len(place)


@dataclass(frozen=True, kw_only=True)
class IndexedDocument:
    """A file or folder as the index stores it. A field that was not asked for has its default.

    The public fields are not validated, since a user's ingest processor may change or remove any of them.
    """

    source: str = ""
    id: str = ""
    type: Literal["file", "folder"] = "file"
    name: str = ""
    name_parts: str | None = None
    path: str = ""
    url: str | None = None
    extension: str | None = None
    mime_type: str | None = None
    kind: str | None = None
    owner: str | None = None
    copy_of: str | None = None
    size: int | None = None
    created_at: str | None = None
    updated_at: str | None = None
    created_by: str | None = None
    updated_by: str | None = None

    title: str = ""
    author: str | None = None
    subject: str | None = None
    description: str | None = None
    keywords: str | None = None
    language: str | None = None
    authored_at: str | None = None
    revised_at: str | None = None
    page_count: int | None = None
    headings: list[str] | None = None
    properties: list[str] | None = None
    fields: dict[str, object] | None = None
    thumbnail: str | None = None
    body: str | None = None

    readers: list[str] | None = None
    denied: list[str] | None = None
    extraction: ExtractionFields = dataclasses.field(default_factory=ExtractionFields)
    sync: SyncFields = dataclasses.field(default_factory=SyncFields)
    foreign: dict[str, object] = dataclasses.field(default_factory=dict)
    """The fields that a user's ingest processors have added."""

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        known = {name: stored[key] for name, key in _STORED_NAMES.items() if key in stored}
        known["extraction"] = ExtractionFields.model_validate(known.get("extraction", {}))
        known["sync"] = SyncFields.model_validate(known.get("sync", {}))
        return cls(**known, foreign={key: stored[key] for key in stored.keys() - _STORED_KEYS})

    @classmethod
    def from_hit(cls, hit: Json) -> Self:
        """Read a document that is to be shown. Its texts are texts, even if an ingest processor made them lists."""
        stored = hit["_source"]
        return cls.from_json(stored | {name: _as_text(stored[name]) for name in _TEXTS if stored.get(name) is not None})

    @property
    def text(self) -> str:
        """The body as one text, as a hit shows it."""
        return "" if self.body is None else _as_text(self.body)

    def to_json(self) -> Json:
        values = vars(self) | {
            "extraction": self.extraction.model_dump(exclude_none=True) or None,
            "sync": self.sync.model_dump(exclude_none=True),
        }
        return self.foreign | {key: values[name] for name, key in _STORED_NAMES.items() if values[name] is not None}

    def public_fields(self) -> dict[str, object]:
        """Return the fields that are meant for users, under their stored names."""
        extraction = self.extraction.model_dump(include={"status", "reason"})
        fields = self.to_json() | {"extraction": extraction}
        return {name: value for name, value in fields.items() if name not in (Field.SYNC, Field.NAME_PARTS)}


_STORED_NAMES = {field.name: field.name for field in dataclasses.fields(IndexedDocument) if field.name != "foreign"} | {
    "readers": Field.READERS.value,
    "denied": Field.DENIED.value,
}
_STORED_KEYS = set(_STORED_NAMES.values())
_TEXTS = [_STORED_NAMES[field.name] for field in dataclasses.fields(IndexedDocument) if field.type in (str, str | None)]


def _as_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
