"""A file or folder as the index holds it."""

import hashlib
import posixpath
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from urllib.parse import quote

from pydantic import TypeAdapter

from connectors import Item
from pipelines.extract import Content
from pipelines.extract.fields import public_fields, unstored_fields
from pipelines.extract.kinds import kind_of
from pipelines.extract.private_keys import without_keys
from pipelines.index.cluster import Json
from pipelines.index.search.readers import NOBODY
from pipelines.index.store.documents import document_id
from sync.model.placement import EffectiveAcl, Placement
from sync.model.pushed import Pushed

WAITING = "The file is waiting to be read."
CONTENT = TypeAdapter(Content)


def serialize(facts: Item | Placement | EffectiveAcl) -> str:
    """Equal facts give equal strings, even after a release has added a field."""
    return facts.model_dump_json(exclude_defaults=True)


@dataclass(frozen=True)
class ExtractionResult:
    """The outcome of the last attempt to read a file."""

    content: Content
    key: str | None = None
    """Names the bytes that gave the content. Absent when the content is not the bytes' own."""
    attempts: int = 0
    retry_at: datetime | None = None

    @property
    def has_lost_body(self) -> bool:
        """As happens when a user's processor moves `body` elsewhere."""
        return self.content.status in ("ok", "truncated") and self.content.body is None


@dataclass(frozen=True)
class Document:
    item: Item
    place: Placement
    reading: ExtractionResult | None = None
    pending: bool = False
    """The file has yet to be read as it is now. Until then `reading` may hold its earlier text."""
    pushed: Pushed | None = None
    """In a custom source, which has no files to read again."""
    text_audience: EffectiveAcl | None = None
    """While it is pending with new readers: those who could read its earlier text. No others find it until then."""

    @property
    def attempts(self) -> int:
        return self.reading.attempts if self.reading else 0

    @property
    def is_excluded(self) -> bool:
        """Its content keeps it out of searches. The document stays, or every job would read the file again."""
        return self.reading is not None and self.reading.content.status == "excluded"

    @property
    def audience(self) -> EffectiveAcl:
        """Who finds it just now."""
        place = self.place
        if place.held_at or place.withdrawn or self.is_excluded:
            return EffectiveAcl()
        return place.audience.within(self.text_audience) if self.pending and self.text_audience else place.audience

    @classmethod
    def reconciled(cls, item: Item, place: Placement, before: Self | None) -> Self:
        """The document for these facts, keeping what still holds of the text in `before`."""
        if item.barrier:
            return cls(item, place, ExtractionResult(Content(item.barrier.status, item.barrier.reason)))
        if item.is_folder:
            return cls(item, place)
        if before is None or before.item.barrier or before.reading is None or before.reading.has_lost_body:
            return cls(item, place, pending=True)
        if place.may_be_a_key and not (before.place.may_be_a_key or before.reading.key):  # It may have been screened.
            return cls(item, place, pending=True)
        if not before.pending and same_bytes(before.item, item):
            return cls(item, place, before.reading)
        # Earlier text stays searchable for the while, but not for anyone who could not read it then.
        earlier = replace(before.reading, attempts=0, retry_at=None)
        trusted = before.text_audience or before.place.audience
        if not place.audience.exceeds(trusted):
            return cls(item, place, earlier, pending=True)
        # Only the stamp has moved, as after a chmod. If the fill finds the same bytes, this text spares an extraction.
        if earlier.key and before.item.version == item.version and (before.text_audience or not before.pending):
            return cls(item, place, earlier, pending=True, text_audience=trusted)
        return cls(item, place, pending=True)

    def screened(self) -> Self:
        """Without any private key. A custom source's documents stay whole, since the index has the only copy."""
        if not self.reading or self.pushed or self.place.may_be_a_key:
            return self
        if (content := without_keys(self.reading.content)) is self.reading.content:
            return self
        # With no key, since this is not what the bytes say, and a copy that the rules bring back must be read itself.
        return replace(self, reading=ExtractionResult(content))

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        own, extraction = stored["sync"], stored.get("extraction", {})
        reading = None
        pushed = Pushed.model_validate_json(own["pushed"]) if "pushed" in own else None
        if pushed:
            reading = ExtractionResult(replace(pushed.content(), conditions=extraction.get("conditions", [])))
        elif "content" in own:
            retry_at = extraction.get("retry_at")
            reading = ExtractionResult(
                _unpacked(own["content"], stored),
                extraction.get("key"),
                extraction.get("attempts", 0),
                retry_at and datetime.fromisoformat(retry_at),
            )
        item, place = Item.model_validate_json(own["item"]), Placement.model_validate_json(own["place"])
        text_audience = EffectiveAcl.model_validate_json(own["text_audience"]) if "text_audience" in own else None
        return cls(item, place, reading, extraction.get("status") == "pending", pushed, text_audience)

    def to_json(self, source: str) -> Json:
        """The public fields are only ever written. We read back from `sync`, so a user's processor may change them."""
        item, place, audience = self.item, self.place, self.audience
        content = self.reading and self.reading.content
        has_extension = not (item.is_folder or item.exported)
        detected_type = content.mime_type if content and not item.exported else None
        mime_type = detected_type or item.mime_type
        public: Json = public_fields(content, item.name) if content else {"title": item.name}
        if self.pushed and public.get("fields"):
            public["fields"] |= self.pushed.own_fields()  # With its numbers as numbers.
        copy_of = (content and content.digest) or f"{source}:{document_id(item.id)}"
        stored = _present(
            source=source,
            id=item.id,
            type="folder" if item.is_folder else "file",
            name=item.name,
            name_parts=unicodedata.normalize("NFC", item.name),
            path=place.path,
            url=item.url.replace("{path}", quote(place.path)) if item.url and "{path}" in item.url else item.url,
            extension=(posixpath.splitext(item.name)[1][1:].lower() or None) if has_extension else None,
            mime_type=mime_type,
            kind=None if item.is_folder else kind_of(mime_type or ""),
            owner=item.created_by or item.updated_by or public.get("author"),
            copy_of=copy_of,
            size=item.size,
            created_at=_iso(item.created_at),
            updated_at=_iso(item.updated_at),
            created_by=item.created_by,
            updated_by=item.updated_by,
            **public,
            _allow_access_control=sorted(audience.readers) or [NOBODY],
            _deny_access_control=sorted(audience.denied) or None,
            extraction=self._extraction() or None,
            sync=_present(
                ref=item.ref,
                parent=item.parent,
                ancestors=list(place.ancestors),
                readers_until=_iso(place.audience.until),
                held_at=_iso(place.held_at),
                recheck=item.recheck,
                copy_hash=int.from_bytes(hashlib.sha256(copy_of.encode()).digest()[:6]),  # Exact in any JSON reader.
                item=serialize(item),
                place=serialize(place),
                text_audience=serialize(self.text_audience) if self.pending and self.text_audience else None,
                content=_packed_content(content) if content and not self.pushed else None,
                pushed=self.pushed and self.pushed.model_dump_json(),
                pushed_at=_iso(self.pushed.pushed_at if self.pushed else None),
                unstored=content and unstored_fields(content),
                text_length=(content.size() if content else 0) + (len(str(self.pushed.sent)) if self.pushed else 0),
            ),
        )
        stored["sync"]["size"] = _metadata_size(stored["sync"]) + len(stored["sync"].get("content", ""))
        return stored

    def _extraction(self) -> Json:
        fields = {}
        if reading := self.reading:
            fields = _present(
                status=reading.content.status,
                reason=reading.content.reason,
                key=reading.key,
                conditions=reading.content.conditions,
                attempts=reading.attempts,
                retry_at=_iso(reading.retry_at),
            )
        return fields | {"status": "pending", "reason": WAITING} if self.pending else fields


def stored_size(own: Json) -> int:
    """Roughly how many bytes a whole document has, going by its `sync` field."""
    text_length: int = own["text_length"]
    return text_length + _metadata_size(own)


def metadata_size(item: str, place: str) -> int:
    """Roughly how many bytes these packed facts add to a document. Its readers and ancestors are in it twice."""
    return len(item) + 2 * len(place)


def _metadata_size(own: Json) -> int:
    return metadata_size(own["item"], own["place"]) + len(own.get("text_audience", ""))


def same_bytes(before: Item, now: Item) -> bool:
    return (before.version, before.stamp, before.barrier) == (now.version, now.stamp, now.barrier)


def _packed_content(content: Content) -> str:
    """As a string, since a property's name can be anything, and the cluster has rules for those of fields."""
    # The two that are too large to keep twice are read back from their public fields.
    return CONTENT.dump_json(content, exclude={"body", "thumbnail"}, exclude_defaults=True).decode()


def _unpacked(content: str, stored: Json) -> Content:
    return replace(CONTENT.validate_json(content), body=stored.get("body"), thumbnail=stored.get("thumbnail"))


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None
