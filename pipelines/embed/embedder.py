"""Embeds files' texts and people's queries with the configured model."""

import hashlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Protocol

import numpy as np

from pipelines.embed.errors import ModelError
from pipelines.embed.local import LocalModel
from pipelines.embed.passages import Passages, Span, Text, sections, split
from pipelines.embed.query import UNRELATED_PASSAGES, UNRELATED_QUERIES, QueryVector, decoys_for
from pipelines.embed.server import ServerModel
from pipelines.embed.settings import SemanticSettings
from pipelines.embed.vectors import Vectors, normalized, to_bytes

MAX_DIMENSIONS = 4096  # Elasticsearch's limit.
MIN_COHERENCE = 0.65
"""The mean of passages with no common subject is shorter than this. It stays short, and so is less near any query."""
MAX_QUERY_LENGTH = 400
QUERY_TIMEOUT = 3.0
BACKOFF_FACTOR = 10
"""After a failure, queries leave the model alone for this many times as long as the failure took."""


class Model(Protocol):
    name: str
    """What to call it at the start of a message."""
    batch_size: int
    concurrency: int

    @property
    def identity(self) -> str:
        """A text that differs between models whose vectors do."""

    def embed(self, texts: Sequence[str], timeout: float | None = None) -> Vectors: ...


@dataclass(frozen=True)
class EmbeddedText:
    spans: list[Span]
    """The start and end of each passage."""
    is_truncated: bool
    vectors: bytes = b""
    """One for each passage, and then one for each section, with a signed byte for each dimension."""
    dimensions: int = 0


class Embedder:
    """Each method raises `ModelError` if the model cannot be used. Threads can share one."""

    def __init__(self, settings: SemanticSettings) -> None:
        self._settings = settings
        self._model: Model = ServerModel(settings, settings.url) if settings.url else LocalModel(settings)
        self._unrelated: float | None = None
        self._last_failure, self._down_until = "", 0.0

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that decides which vectors a text gets."""
        settings = self._settings.model_dump_json(
            include={"pooling", "passage_prefix", "min_passage_length", "max_passages"}
        )
        return hashlib.sha256(f"{self._model.identity}{settings}".encode()).hexdigest()[:16]

    def check(self) -> str:
        """Embed one sentence, and say that this works."""
        (vector,) = self._embed(passages=UNRELATED_PASSAGES[:1])
        return f"{self._model.name} works, and gives vectors of {len(vector):,} numbers"

    def embed_texts(self, texts: Sequence[Text], on_progress: Callable[[], None]) -> list[EmbeddedText]:
        """`on_progress` is called after each of the model's answers, and can stop the work by raising."""
        splits = [split(text, self._settings.min_passage_length, self._settings.max_passages) for text in texts]
        passages = [text.body[start:end] for text, one in zip(texts, splits, strict=True) for start, end in one.spans]
        vectors = self._embed_passages(passages, on_progress)
        ends = list(accumulate(len(one.spans) for one in splits))
        return [_with_sections(one, own) for one, own in zip(splits, np.split(vectors, ends), strict=False)]

    def embed_query(self, text: str) -> QueryVector:
        if (began := time.monotonic()) < self._down_until:
            raise ModelError(self._last_failure)
        try:
            text = text[:MAX_QUERY_LENGTH]
            vectors = self._embed([text], decoys_for(text), QUERY_TIMEOUT)
            return QueryVector(self.fingerprint, vectors[0], self._similarity_of_unrelated_texts(), vectors[1:])
        except ModelError as error:
            now = time.monotonic()
            self._last_failure, self._down_until = str(error), now + BACKOFF_FACTOR * min(now - began, QUERY_TIMEOUT)
            raise

    def _similarity_of_unrelated_texts(self) -> float:
        if self._unrelated is None:
            vectors = self._embed(UNRELATED_QUERIES, UNRELATED_PASSAGES, QUERY_TIMEOUT)
            queries, passages = np.split(vectors, [len(UNRELATED_QUERIES)])
            self._unrelated = float((queries @ passages.T).mean())
        return self._unrelated

    def _embed_passages(self, passages: list[str], on_progress: Callable[[], None]) -> Vectors:
        size, parts = self._model.batch_size, []
        batches = (passages[start : start + size] for start in range(0, len(passages), size))
        threads = ThreadPoolExecutor(self._model.concurrency)
        try:
            for part in threads.map(lambda batch: self._embed(passages=batch), batches):
                parts.append(part)
                on_progress()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return np.concatenate(parts) if parts else np.empty((0, 0), np.float32)

    def _embed(
        self, queries: Sequence[str] = (), passages: Sequence[str] = (), timeout: float | None = None
    ) -> Vectors:
        texts = [self._settings.query_prefix + one for one in queries]
        vectors = self._model.embed(texts + [self._settings.passage_prefix + one for one in passages], timeout)
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise ModelError(f"{self._model.name} gave a vector that is all zeros, or is not numbers.")
        if vectors.shape[1] > MAX_DIMENSIONS:
            raise ModelError(
                f"{self._model.name} gives vectors of {vectors.shape[1]:,} numbers, and a cluster takes "
                f"{MAX_DIMENSIONS:,}. Choose a smaller model."
            )
        return normalized(vectors)


def _with_sections(passages: Passages, vectors: Vectors) -> EmbeddedText:
    if not passages.spans:
        return EmbeddedText(*passages)
    lengths = np.array([end - start for start, end in passages.spans], np.float32)
    means = (np.average(vectors[numbers], 0, lengths[numbers]) for numbers in sections(passages.spans))
    of_sections = [mean / max(float(np.linalg.norm(mean)), MIN_COHERENCE) for mean in means]
    return EmbeddedText(*passages, to_bytes(np.vstack([vectors, *of_sections])), vectors.shape[1])
