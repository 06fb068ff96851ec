"""Turns a file's bytes into `Content`: its text, properties and thumbnail, or the reason why it has none.

`Extractor` is the entry point. It runs the `steps` on a file, which use `tika` and the parsers in `pipelines.parsers`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pipelines.extract.content import Content, Status
from pipelines.extract.settings import ExtractionSettings, TikaSettings
from pipelines.extract.tika.errors import TikaAbsent, TikaError, TikaInterrupted

if TYPE_CHECKING:
    from pipelines.extract.extractor import Extractor, chunks_of, digest_of
    from pipelines.extract.tika.pool import Tika
else:
    # These load on first use, so that code which needs only content or settings, as search does, never loads Tika.
    _LAZY = {"Extractor": "extractor", "chunks_of": "extractor", "digest_of": "extractor", "Tika": "tika.pool"}

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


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
