"""Embeds batches of files, and writes their vectors to the index."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import structlog
from cachetools import LRUCache

from pipelines.embed.errors import ModelBusy, ModelError
from pipelines.embed.passages import Text
from pipelines.extract.text.layout import lines_of
from pipelines.index import ClusterError, SourceIndex
from pipelines.index.cluster import Revision
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.embedding import Embedding, embedding_key
from pipelines.index.store.bulk import Write
from pipelines.index.store.embeddings import EmbeddingQueue
from sync.model.codec import decode
from sync.model.retries import retry_time
from sync.progress import Progress
from sync.store.lease import BorrowedLease, Lease

if TYPE_CHECKING:
    from pipelines.embed.embedder import EmbeddedText, Embedder

log = structlog.get_logger()

MAX_RECENT_BYTES = 16_000_000
RECORD_SIZE = 1000
TRUNCATED = "The text is too long for `semantic.max_passages`, so its end is found only by its words."


@dataclass(frozen=True)
class _File:
    id: str
    document: IndexedDocument
    """As the ingest pipeline left it."""
    revision: Revision
    key: str
    """The key that an embedding of its present text has."""

    @property
    def embedding(self) -> Embedding | None:
        return self.document.sync.embedding

    def text(self) -> Text:
        body, result = self.document.text, decode(self.document).result
        return Text(body, [cells[0][0] for cells in lines_of(body, result.content.layout if result else "") if cells])

    def write(self, embedding: Embedding | None) -> Write:
        """The document has been through the pipeline, and a second trip could change the text under the vectors."""
        document = replace(self.document, sync=self.document.sync.model_copy(update={"embedding": embedding}))
        return Write(self.id, document, self.revision, through_pipeline=False, index_vectors=True)


class BatchEmbedder:
    """Works on one index for as long as a lease holds, and adds up its results in `counts`."""

    def __init__(
        self,
        index: SourceIndex,
        embedder: "Embedder",
        lease: Lease | BorrowedLease,
        counts: Counter[str],
        progress: Progress,
    ) -> None:
        self._index, self._embedder, self._lease = index, embedder, lease
        self._counts, self._progress = counts, progress
        self._queue = EmbeddingQueue(index, embedder.fingerprint)
        # For copies of files whose vectors a search would not find until the next refresh.
        self._recent = LRUCache[str, Embedding](
            MAX_RECENT_BYTES, lambda one: min(one.size + RECORD_SIZE, MAX_RECENT_BYTES)
        )

    def run(self, batches: Iterable[list[str]]) -> None:
        """Each batch of ids is written while the next is embedded."""
        with ThreadPoolExecutor(1) as writer:
            writing: Future[None] | None = None
            for ids in batches:
                files = self._load(ids)
                embeddings, made = self._embeddings_of(files)
                if writing:
                    writing.result()
                writing = writer.submit(self._write, list(zip(files, embeddings, strict=True)), made)
                self._progress.advance(len(ids))
            if writing:
                writing.result()

    def _load(self, ids: list[str]) -> list[_File]:
        return [
            _File(id_, document, revision, embedding_key(self._queue.fingerprint, document.text))
            for id_, document, revision in self._index.get(ids, with_body=True)
        ]

    def _embeddings_of(self, files: list[_File]) -> tuple[list[Embedding | None], set[str]]:
        """Return what each file is to have, and the ids of those for which the model was asked."""
        wanted = {file.key: file for file in files if self._needs_vectors(file)}
        known = {key: self._recent[key] for key in wanted if key in self._recent}
        if unknown := wanted.keys() - known.keys():
            known |= {embedding.key: embedding for embedding in self._queue.with_keys(unknown)}
        new = [file for key, file in wanted.items() if key not in known]
        known |= {embedding.key: embedding for embedding in self._embed(new)}
        self._recent.update(known)
        # Vectors of another text are only dropped here, which must happen even while the model is down.
        own = (file.embedding if file.embedding and file.embedding.key == file.key else None for file in files)
        return [known.get(file.key, kept) for file, kept in zip(files, own, strict=True)], {file.id for file in new}

    def _needs_vectors(self, file: _File) -> bool:
        if not file.embedding or file.embedding.model != self._queue.fingerprint:
            return True
        return file.embedding.retry_at is not None and file.embedding.retry_at < datetime.now(UTC)

    def _embed(self, files: list[_File]) -> list[Embedding]:
        """A file fails only if it does so alone, while the model works."""
        try:
            texts = self._embedder.embed_texts([file.text() for file in files], lambda: self._progress.advance(0))
        except ModelBusy:
            raise
        except ModelError as error:
            self._embedder.check()
            if len(files) == 1:
                return [self._failure(files[0], str(error))]
            return self._embed(files[: len(files) // 2]) + self._embed(files[len(files) // 2 :])
        return [self._success(file, text) for file, text in zip(files, texts, strict=True)]

    def _success(self, file: _File, text: "EmbeddedText") -> Embedding:
        vectors = b64encode(text.vectors).decode()
        return Embedding(
            model=self._queue.fingerprint,
            key=file.key,
            status="truncated" if text.is_truncated else "ok",
            reason=TRUNCATED if text.is_truncated else None,
            dimensions=text.dimensions,
            size=len(vectors),
            spans=text.spans,
            vectors=vectors,
        )

    def _failure(self, file: _File, reason: str) -> Embedding:
        attempts = file.embedding.attempts if file.embedding and file.embedding.key == file.key else 0
        return Embedding(
            model=self._queue.fingerprint,
            key=file.key,
            status="failed",
            reason=reason,
            attempts=attempts + 1,
            retry_at=retry_time(attempts),
        )

    def _write(self, results: list[tuple[_File, Embedding | None]], made: set[str]) -> None:
        """A file that was written in between stays due, and so is taken again."""
        for dimensions in {embedding.dimensions for _, embedding in results if embedding} - {0}:
            self._index.map_vectors(dimensions)
        outcomes = self._index.write([file.write(embedding) for file, embedding in results], self._lease.confirm)
        refused: list[tuple[_File, Embedding | None]] = []
        for (file, embedding), outcome in zip(results, outcomes, strict=True):
            if outcome.result == "refused":
                if not (embedding and embedding.vectors):
                    raise ClusterError(f"Elasticsearch refuses to write to {self._index.alias}: {outcome.reason}.")
                refused.append((file, self._failure(file, f"Elasticsearch refused its vectors: {outcome.reason}.")))
            elif outcome.result == "done" and embedding:
                self._counts[embedding.status if file.id in made else "reused"] += 1
                log.debug("Embedded a file", path=file.document.path, status=embedding.status, reason=embedding.reason)
        if refused:
            self._write(refused, {file.id for file, _ in refused})
