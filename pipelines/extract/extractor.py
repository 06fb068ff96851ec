"""Turns a file into content under one source's settings, and keeps that content true to them."""

import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import IO

from pipelines.extract import fields, plain_text
from pipelines.extract.circumstances import Circumstances
from pipelines.extract.content import Content
from pipelines.extract.effort import Effort
from pipelines.extract.settings import ExtractionSettings
from pipelines.extract.tika import Tika

SAMPLE = 65_536
SWITCHED_OFF = Content("disabled", "Text extraction is switched off for this source.")


class Extractor:
    """It finds out once which programs there are, so each job needs a new one."""

    def __init__(self, tika: Tika, settings: ExtractionSettings) -> None:
        self.tika = tika
        self.settings = settings
        self.circumstances = Circumstances(tika, settings)

    def without_reading(self, size: int | None) -> Content | None:
        """The outcome for a file of this size, if it does not depend on the bytes."""
        if not (self.settings.text or self.settings.thumbnails):
            return self._under(SWITCHED_OFF, "thumbnails")
        if size == 0:
            return self._under(Content("empty", "The file is empty."))
        if not self.settings.text and self.is_too_large(size):
            return self._under(SWITCHED_OFF, "max_file_size")
        return None

    def is_too_large(self, size: int | None) -> bool:
        return size is not None and size > self.settings.max_file_size

    def extract(self, file: IO[bytes], digest: str | None = None, earlier: Content | None = None) -> Content:
        """The file must be able to give a descriptor, for the sandbox. `earlier` spares OCR for a thumbnail's sake."""
        from pipelines.extract import reading  # Its parsers take a fifth of a second to load.

        digest = digest or digest_of(file)
        with self.tika.slots:
            effort = Effort(self.tika, self.settings, self.circumstances)
            if earlier and earlier.digest == digest and self._lacks_only_a_thumbnail(earlier):
                effort.conditions.update(one for one in earlier.conditions if not one.startswith("thumbnails="))
                content = replace(earlier, thumbnail=reading.thumbnail_alone(effort, file))
            elif self.settings.text:
                content = reading.read(effort, file)
            else:
                content = replace(SWITCHED_OFF, thumbnail=reading.thumbnail_alone(effort, file))
        return self._under(replace(content, digest=digest, conditions=list(effort.conditions)))

    def extract_beginning(self, chunks: Iterator[bytes]) -> Content:
        """For a file that is too large. It takes one chunk, and more only if that is text."""
        from pipelines.extract import reading

        content, first = None, next(chunks, b"")
        effort = Effort(self.tika, self.settings, self.circumstances)
        most = min(self.settings.max_file_size, plain_text.WIDEST_CHARACTER * self.settings.most_characters)
        if self.settings.text and plain_text.decode(first[:SAMPLE]) is not None:
            with tempfile.TemporaryFile() as beginning:
                for chunk in chain([first], chunks):
                    beginning.write(chunk[: most - beginning.tell()])
                    if beginning.tell() >= most:
                        break
                with self.tika.slots:
                    content = reading.read_beginning(effort, beginning)
        content = content or Content("too_large", self.settings.too_large)
        return self._under(replace(content, conditions=list(effort.conditions)), "max_file_size")

    def failure(self, reason: str) -> Content:
        """For a file on which Tika hangs or dies."""
        return self._under(Content("failed", reason), "timeout")

    def revised(self, content: Content, size: int | None = None) -> Content | None:
        """What was read under other settings, as it would be under ours. None if only the file can tell."""
        settings, conditions = self.settings, content.conditions
        if not settings.text:
            content = replace(SWITCHED_OFF, digest=content.digest, thumbnail=content.thumbnail)
            relevant = ("thumbnails=", "max_file_size=", *(["passwords="] if content.thumbnail else []))
            conditions = [one for one in conditions if one.startswith(relevant)]
        settled = {"fields"}
        if not settings.thumbnails:
            content = replace(content, thumbnail=None)
            settled.add("thumbnails")
        if content.status == "too_large" and self.is_too_large(size):
            content = replace(content, reason=settings.too_large)
            settled.add("max_file_size")
        if not (changed := self.circumstances.changed(conditions)) <= settled:
            return None
        kept = [one for one in conditions if one.rpartition("=")[0] not in changed]
        return self._under(replace(content, conditions=kept), *changed)

    def _lacks_only_a_thumbnail(self, content: Content) -> bool:
        is_locked = any(one.startswith("passwords=") for one in content.conditions)
        return not is_locked and self.circumstances.changed(content.conditions) == {"thumbnails"}

    def _under(self, content: Content, *names: str) -> Content:
        """With its fields mapped, and its conditions complete."""
        names = ("text", *names, *(["fields"] if content.properties else []))
        conditions = sorted({*content.conditions, *map(self.circumstances.condition, names)})
        return replace(content, fields=fields.mapped(content.properties, self.settings.fields), conditions=conditions)


def digest_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks_of(file):
        digest.update(chunk)
    return digest.hexdigest()


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(SAMPLE), b"")
