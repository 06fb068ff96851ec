"""Reads a file through Tika, and says how that went."""

import re
from dataclasses import replace
from typing import IO

import chardet

from pipelines.extract.content import Content
from pipelines.extract.settings import ExtractionSettings
from pipelines.extract.text import cut, one_line, printable
from pipelines.extract.tika import MOST_PARTS, Part, Tika

# Tika counts its own padding towards a limit, and we must see past ours to know that text was cut.
SLACK = 4096
# Tika judges plain text by its first few kilobytes, and takes most that is neither Latin nor UTF-8 for binary.
MAYBE_PLAIN_TEXT = {"text/plain", "text/csv", "text/tsv", "application/octet-stream"}
COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # In a saved log it would stick to the next word.
WRITTEN_AS_TEXT = re.compile("^text/|^message/|xml|html|pdf|rtf|postscript|mbox")
READ_IN_FULL = "The text was read in full."
NO_PARSER = "org.apache.tika.parser.EmptyParser"
TEXT = "X-TIKA:content"
FAILURE = "X-TIKA:EXCEPTION:container_exception"
PARTS_REACHED = "X-TIKA:EXCEPTION:embedded_resource_limit_reached"
LIMIT_REACHED = "X-TIKA:EXCEPTION:write_limit_reached"


class Extractor:
    def __init__(self, tika: Tika, settings: ExtractionSettings) -> None:
        self.tika = tika
        self.settings = settings
        self.fingerprint = f"{settings.text}:{settings.max_file_size:d}:{settings.max_text_size:d}"
        """Equal bytes give equal content for as long as this stays the same."""

    def without_reading(self, size: int | None) -> Content | None:
        """The outcome for a file of this size, if it does not depend on the bytes."""
        if not self.settings.text:
            return Content("disabled", "Text extraction is switched off for this source.")
        if size == 0:
            return Content("empty", "The file is empty.")
        if size is not None and size > self.settings.max_file_size:
            limit = self.settings.max_file_size.human_readable(decimal=True)
            return Content("too_large", f"The file is larger than max_file_size ({limit}).")
        return None

    def extract(self, file: IO[bytes]) -> Content:
        limit = self.settings.max_text_size + SLACK
        parts = self.tika.parse(file, max_characters=limit, timeout=self.settings.timeout.total_seconds())
        own = parts[0]
        content = Content(
            "ok",
            READ_IN_FULL,
            mime_type=_values(own, "Content-Type")[0].partition(";")[0] if "Content-Type" in own else None,
            title=next(filter(None, map(one_line, _values(own, "dc:title"))), None),
            author=one_line(", ".join(dict.fromkeys(filter(None, map(one_line, _values(own, "dc:creator")))))),
        )
        fields = [(own, TEXT), *((part, name) for part in parts[1:] for name in ("dc:title", TEXT))]
        text = "\n".join(value for part, name in fields for value in _values(part, name))
        content = self._with_text(content, text, was_cut=any(LIMIT_REACHED in part for part in parts))
        if content.status == "ok" and any(PARTS_REACHED in part for part in parts):
            content = replace(content, status="truncated", reason=f"Only its first {MOST_PARTS:,} members were read.")
        content = _with_trouble(content, own)

        mime_type = content.mime_type or ""
        # A list that begins "MZ," or "P1 " has the first bytes of a program or a picture.
        if mime_type in MAYBE_PLAIN_TEXT or not (content.body or WRITTEN_AS_TEXT.search(mime_type)):
            return self._as_plain_text(file, mime_type) or content
        return content

    def _as_plain_text(self, file: IO[bytes], mime_type: str) -> Content | None:
        file.seek(0)
        most = 4 * (self.settings.max_text_size + SLACK)  # No encoding takes more than four bytes for a character.
        data = COLOUR_CODE.sub(b"", file.read(most))
        encoding = chardet.detect(data, max_bytes=most)["encoding"]
        if not encoding or (mime_type not in MAYBE_PLAIN_TEXT and encoding not in ("ascii", "utf-8")):
            return None
        content = Content("ok", READ_IN_FULL, mime_type if mime_type.startswith("text/") else "text/plain")
        return self._with_text(content, data.decode(encoding, "replace"), was_cut=bool(file.read(1)))

    def _with_text(self, content: Content, text: str, *, was_cut: bool) -> Content:
        text = printable(text)
        body = cut(text, self.settings.max_text_size)
        if was_cut or len(body) < len(text):
            limit = self.settings.max_text_size.human_readable(decimal=True)
            return replace(
                content, status="truncated", reason=f"The text was cut at max_text_size ({limit}).", body=body
            )
        if not body:
            return replace(content, status="empty", reason="Tika found no text in the file. Pictures are not read.")
        return replace(content, body=body)


def _with_trouble(content: Content, own: Part) -> Content:
    """Tika answers 200 even when it could not parse a file, and says so only in the file's record."""
    if NO_PARSER in _values(own, "X-TIKA:Parsed-By"):
        return replace(content, status="unsupported", reason=f"Tika cannot read files of type {content.mime_type}.")
    if not (trace := own.get(FAILURE)):
        return content
    if "EncryptedDocumentException" in trace:
        return replace(content, status="encrypted", reason="The file needs a password.", body=None)
    cause = one_line(trace.rpartition("Caused by: ")[2].partition("\n")[0].split(": ", 1)[-1][:200])
    if content.body:
        return replace(content, status="truncated", reason=f"Tika could read only the beginning of the file: {cause}")
    return replace(content, status="failed", reason=f"Tika could not read the file, which may be damaged: {cause}")


def _values(part: Part, name: str) -> list[str]:
    value = part.get(name, [])
    return value if isinstance(value, list) else [value]
