"""Turns a `Document` into the fields that the index stores, and back.

Decoding reads `sync` and `extraction`, and of the public fields only `body` and `thumbnail`. So a user's ingest
processor is free to change the others. The JSON inside `sync` uses the field names of `Item`, `Placement`,
`EffectiveAcl`, `Content` and `Pushed`: to rename one of those is to change the stored format.
"""

import hashlib
import posixpath
import re
import unicodedata
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter

from connectors import Item
from pipelines.extract.content import Content
from pipelines.extract.fields import owner_of, public_fields, unstored_fields
from pipelines.extract.kinds import kind_of
from pipelines.index.schema.document import ExtractionFields, IndexedDocument, SyncFields, document_id
from pipelines.index.schema.readers import NOBODY
from pipelines.index.schema.timestamps import timestamp
from sync.model.document import Document, ExtractionResult, hidden_content
from sync.model.placement import EffectiveAcl, Placement
from sync.model.pushed import Pushed

PENDING_REASON = "The file is waiting to be read."
PATH_IN_A_URL = re.compile(r"\{path(?::(\d{1,3}))?\}")
CONTENT = TypeAdapter(Content)


def serialize(facts: Item | Placement | EffectiveAcl) -> str:
    """Return JSON that is equal for equal facts, even after a release has added a field."""
    return facts.model_dump_json(exclude_defaults=True)


def encode(document: Document, source: str) -> IndexedDocument:
    item, path, audience = document.item, document.place.path, document.audience
    content = document.result.content if document.result else None
    has_extension = not (item.is_folder or item.exported)
    mime_type = (content.mime_type if content and not item.exported else None) or item.mime_type
    from_content: dict[str, Any] = public_fields(content, item.name) if content else {"title": item.name}
    if document.pushed and from_content.get("fields"):
        from_content["fields"] |= document.pushed.own_fields()  # These keep their numbers as numbers.
    copy_of = (content and content.digest) or f"{source}:{document_id(item.id)}"
    return IndexedDocument(
        source=source,
        id=item.id,
        type="folder" if item.is_folder else "file",
        name=item.name,
        name_parts=unicodedata.normalize("NFC", item.name),
        path=path,
        url=item.url and PATH_IN_A_URL.sub(lambda found: quote(_without_top(path, int(found[1] or 0))), item.url),
        extension=(posixpath.splitext(item.name)[1][1:].lower() or None) if has_extension else None,
        mime_type=mime_type,
        kind=None if item.is_folder else kind_of(mime_type or ""),
        owner=item.created_by or item.updated_by or (owner_of(content) if content else None),
        copy_of=copy_of,
        size=item.size,
        created_at=timestamp(item.created_at),
        updated_at=timestamp(item.updated_at),
        created_by=item.created_by,
        updated_by=item.updated_by,
        **from_content,
        readers=sorted(audience.readers) or [NOBODY],
        denied=sorted(audience.denied) or None,
        extraction=_extraction_fields(document),
        sync=_sync_fields(document, copy_of),
    )


def decode(stored: IndexedDocument) -> Document:
    own, extraction = stored.sync, stored.extraction
    pushed = decode_pushed(own)
    result = None
    if pushed:
        content = replace(pushed.content(), conditions=extraction.conditions or [])
        result = ExtractionResult(hidden_content(content, True) if own.takedown else content, embedding=own.embedding)
    elif own.content:
        content = replace(CONTENT.validate_json(own.content), body=stored.body, thumbnail=stored.thumbnail)
        result = ExtractionResult(content, extraction.key, extraction.attempts or 0, extraction.retry_at, own.embedding)
    text_audience = EffectiveAcl.model_validate_json(own.text_audience) if own.text_audience else None
    return Document(
        decode_item(own), decode_place(own), result, extraction.status == "pending", pushed, text_audience, own.takedown
    )


def decode_item(own: SyncFields) -> Item:
    return Item.model_validate_json(own.item)


def decode_place(own: SyncFields) -> Placement:
    return Placement.model_validate_json(own.place)


def decode_pushed(own: SyncFields) -> Pushed | None:
    return Pushed.model_validate_json(own.pushed) if own.pushed else None


def _without_top(path: str, folders: int) -> str:
    return "/".join(["", *path.split("/")[1 + folders :]])


def _extraction_fields(document: Document) -> ExtractionFields:
    if not (result := document.result):
        return ExtractionFields(status="pending", reason=PENDING_REASON) if document.pending else ExtractionFields()
    return ExtractionFields(
        status="pending" if document.pending else result.content.status,
        reason=PENDING_REASON if document.pending else result.content.reason,
        key=result.key,
        conditions=result.content.conditions,
        attempts=result.attempts,
        retry_at=result.retry_at,
    )


def _sync_fields(document: Document, copy_of: str) -> SyncFields:
    item, place, pushed = document.item, document.place, document.pushed
    content = document.result.content if document.result else None
    audience_json = serialize(document.text_audience) if document.pending and document.text_audience else None
    content_json = _serialize_content(content) if content and not pushed else None
    return SyncFields(
        ref=item.ref,
        identity=item.identity or None,
        parent=item.parent,
        ancestors=list(place.ancestors),
        readers_until=place.audience.until,
        held_at=place.held_at,
        recheck=item.recheck,
        copy_hash=int.from_bytes(hashlib.sha256(copy_of.encode()).digest()[:6]),  # Six bytes fit any JSON reader.
        item=serialize(item),
        place=serialize(place),
        text_audience=audience_json,
        content=content_json,
        pushed=pushed.model_dump_json() if pushed else None,
        pushed_at=pushed.pushed_at if pushed else None,
        unstored=unstored_fields(content) if content else None,
        takedown=document.takedown,
        embedding=document.embedding,
        text_length=(content.size() if content else 0) + (len(str(pushed.sent)) if pushed else 0),
    ).with_size()


def _serialize_content(content: Content) -> str:
    """Return a string, not an object, since a property's name can be anything and the cluster restricts field names.

    The body and the thumbnail are too large to store twice, so they are read back from their public fields.
    """
    return CONTENT.dump_json(content, exclude={"body", "thumbnail"}, exclude_defaults=True).decode()
