"""Collects how far a source's files can be found by their meaning."""

from pydantic import BaseModel

from docferry.config import Config
from docferry.semantic import embedder_of
from pipelines.embed.errors import ModelError
from pipelines.index import Catalog, SourceIndex
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.store.embeddings import EmbeddingQueue
from sync.embed.last_error import last_error
from sync.model.codec import decode_item

HAS_TEXT = ("ok", "truncated")


class FileEmbedding(BaseModel):
    path: str
    id: str
    status: str
    reason: str | None


class EmbeddingStatus(BaseModel):
    """`docferry status --json` prints these fields."""

    statuses: dict[str, int] = {}
    """How many of the files that have text are `ok`, `pending`, `truncated` or `failed`."""
    incomplete: list[FileEmbedding] = []
    """The first files that are `truncated` or `failed`."""
    error: str | None = None
    """Why the stage has stopped, if it has."""


def embedding_status(config: Config, catalog: Catalog, source: str, limit: int) -> EmbeddingStatus | None:
    """Return None if search by meaning is off."""
    if not (embedder := embedder_of(config)):
        return None
    if not (index := catalog.index(source)):
        return EmbeddingStatus()
    try:
        queue = EmbeddingQueue(index, embedder.fingerprint)
    except ModelError as error:
        return EmbeddingStatus(error=str(error))
    statuses = {status: count for status, count in queue.count_by_status().items() if count}
    return EmbeddingStatus(
        statuses=statuses,
        incomplete=[
            FileEmbedding(path=file.path, id=file.id, status=embedding.status, reason=embedding.reason)
            for file in queue.incomplete(limit)
            if (embedding := file.sync.embedding)
        ],
        error=last_error(catalog.state, source) if statuses.keys() & {"pending", "failed"} else None,
    )


def describe_embedding(config: Config, index: SourceIndex, document: IndexedDocument) -> str | None:
    """Say whether one file is found by its meaning. None if that is off, or the file has no text."""
    if not ((embedder := embedder_of(config)) and document.extraction.status in HAS_TEXT):
        return None
    try:
        is_done = EmbeddingQueue(index, embedder.fingerprint).is_done(decode_item(document.sync).id)
    except ModelError as error:
        return f"unknown. {error}"
    if not (is_done and (embedding := document.sync.embedding)):
        return "pending. It is found only by its words until the embedding stage reaches it."
    passages = "It is found by its meaning too." if embedding.dimensions else "It has too few words to have a meaning."
    return f"{embedding.status}. {embedding.reason or passages}"
