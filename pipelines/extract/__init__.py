"""Bytes to content."""

from pipelines.extract.content import Content, Status
from pipelines.extract.extractor import Extractor, chunks_of, digest_of
from pipelines.extract.settings import ExtractionSettings, TikaSettings
from pipelines.extract.tika import Tika
from pipelines.extract.tika_server import TikaAbsent, TikaError, TikaInterrupted

__all__ = [
    "Content",
    "ExtractionSettings",
    "Extractor",
    "Status",
    "Tika",
    "TikaAbsent",
    "TikaError",
    "TikaInterrupted",
    "TikaSettings",
    "chunks_of",
    "digest_of",
]
