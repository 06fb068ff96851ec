"""Turns a file into content under one source's settings, and brings stored content up to date with them."""

import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import IO

from pipelines.extract import fields
from pipelines.extract.content import Content
from pipelines.extract.context import ExtractionContext
from pipelines.extract.dependencies import HEIF_DECODER, OCR_OF_PICTURES, OCR_OF_SCANS, Dependencies
from pipelines.extract.settings import ExtractionSettings
from pipelines.extract.steps import convert
from pipelines.extract.tika.pool import Tika

CHUNK_SIZE = 65_536
DISABLED = Content("disabled", "Text extraction is switched off for this source.")


class Extractor:
    """Extracts content from files. It caches which programs are installed, so each job needs a new one."""

    def __init__(self, tika: Tika, settings: ExtractionSettings) -> None:
        self.tika = tika
        self.settings = settings
        self.dependencies = Dependencies(tika, settings)

    def available_tools(self) -> frozenset[str]:
        """The converters, decoders and kinds of OCR that can be used on this machine."""
        programs = (converter.tool for converter in (*convert.BUILT_IN, *self.settings.converters))
        return frozenset(filter(self.dependencies.has, (OCR_OF_SCANS, OCR_OF_PICTURES, HEIF_DECODER, *programs)))

    def without_reading(self, size: int | None) -> Content | None:
        """The content for a file of this size, if the size and settings decide it. None if the file must be read."""
        if not (self.settings.text or self.settings.thumbnails):
            return self._finalize(DISABLED, "thumbnails")
        if size == 0:
            return self._finalize(Content("empty", "The file is empty."))
        if not self.settings.text and self.is_too_large(size):
            return self._finalize(DISABLED, "max_file_size")
        return None

    def is_too_large(self, size: int | None) -> bool:
        return size is not None and size > self.settings.max_file_size

    def extract(self, file: IO[bytes], digest: str | None = None, earlier: Content | None = None) -> Content:
        """Read a whole file. It must have a file descriptor, which is passed to the sandbox.

        `earlier` is the file's stored content. If that lacks only a thumbnail, its text is kept, which spares OCR.
        """
        from pipelines.extract.steps import sequence  # Its parsers take a fifth of a second to load.

        digest = digest or digest_of(file)
        with self.tika.slots:
            context = ExtractionContext(self.tika, self.settings, self.dependencies)
            if earlier and earlier.digest == digest and self._lacks_only_a_thumbnail(earlier):
                context.conditions.update(one for one in earlier.conditions if not one.startswith("thumbnails="))
                content = replace(earlier, thumbnail=sequence.thumbnail_only(context, file))
            elif self.settings.text:
                content = sequence.read(context, file)
            else:
                content = replace(DISABLED, thumbnail=sequence.thumbnail_only(context, file))
        return self._finalize(replace(content, digest=digest, conditions=list(context.conditions)))

    def extract_beginning(self, chunks: Iterator[bytes]) -> Content:
        """Read the start of a file that is too large. It takes more than one chunk only if the first is text."""
        from pipelines.extract.steps import plain_text, sequence

        content, first = None, next(chunks, b"")
        context = ExtractionContext(self.tika, self.settings, self.dependencies)
        limit = min(self.settings.max_file_size, self.settings.max_encoded_size)
        if self.settings.text and plain_text.decode(first[:CHUNK_SIZE]) is not None:
            with tempfile.TemporaryFile() as beginning:
                for chunk in chain([first], chunks):
                    beginning.write(chunk[: limit - beginning.tell()])
                    if beginning.tell() >= limit:
                        break
                with self.tika.slots:
                    content = sequence.read_beginning(context, beginning)
        content = content or Content("too_large", self.settings.too_large_reason)
        return self._finalize(replace(content, conditions=list(context.conditions)), "max_file_size")

    def failure(self, reason: str) -> Content:
        """The content for a file on which Tika hangs or dies."""
        return self._finalize(Content("failed", reason), "timeout")

    def revised(self, content: Content, size: int | None = None) -> Content | None:
        """Bring stored content up to date with the current settings. None if the file must be read again."""
        settings, conditions = self.settings, content.conditions
        if not settings.text:
            content = replace(DISABLED, digest=content.digest, thumbnail=content.thumbnail)
            relevant = (
                "thumbnails=",
                "max_file_size=",
                f"{HEIF_DECODER}=",
                *(["passwords="] if content.thumbnail else []),
            )
            conditions = [one for one in conditions if one.startswith(relevant)]
        settled = {"fields"}
        if not settings.thumbnails:
            content = replace(content, thumbnail=None)
            settled.add("thumbnails")
        if content.status == "too_large" and self.is_too_large(size):
            content = replace(content, reason=settings.too_large_reason)
            settled.add("max_file_size")
        if not (changed := self.dependencies.changed(conditions)) <= settled:
            return None
        kept = [one for one in conditions if one.rpartition("=")[0] not in changed]
        return self._finalize(replace(content, conditions=kept), *changed)

    def _lacks_only_a_thumbnail(self, content: Content) -> bool:
        is_locked = any(one.startswith("passwords=") for one in content.conditions)
        return not is_locked and self.dependencies.changed(content.conditions) == {"thumbnails"}

    def _finalize(self, content: Content, *names: str) -> Content:
        """Map the content's properties to fields, and add conditions for `text`, `fields` and the given settings."""
        names = ("text", *names, *(["fields"] if content.properties else []))
        conditions = sorted({*content.conditions, *map(self.dependencies.condition, names)})
        return replace(content, fields=fields.mapped(content.properties, self.settings.fields), conditions=conditions)


def digest_of(file: IO[bytes]) -> str:
    """The SHA-256 of a whole file, in hexadecimal."""
    digest = hashlib.sha256()
    for chunk in chunks_of(file):
        digest.update(chunk)
    return digest.hexdigest()


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    """A file's bytes in chunks, from its start."""
    file.seek(0)
    return iter(lambda: file.read(CHUNK_SIZE), b"")
