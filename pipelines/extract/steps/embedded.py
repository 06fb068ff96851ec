"""The step that reads archive members and attachments again, where Tika alone does not read them in full."""

import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from pipelines.extract.context import ExtractionContext
from pipelines.extract.dependencies import OCR_OF_PICTURES, OCR_OF_SCANS
from pipelines.extract.result import Member, ParseResult, ReadFile, Record
from pipelines.extract.steps import ocr, plain_text
from pipelines.extract.steps.convert import built_in_converters
from pipelines.extract.text.cleaning import squeezed
from pipelines.extract.text.text_layer import is_overprinted
from pipelines.extract.tika import response
from pipelines.parsers import Unreadable, archives

# The members of these types were once files. An Office file holds only formulas, previews and such in odd formats.
CONTAINER_TYPES = re.compile(
    r"^message/|[/-](?:zip|g?tar|gzip|bzip2?|xz|compress(?:ed)?|cpio|arj|mbox|outlook|tnef|pdf)$"
)
SELF_PARSED_TYPES = (response.BINARY, "application/x-sqlite3")
UUID_PREFIX = re.compile(r"^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}-")
IN_A_MEMBER = "In a file inside it: "
LOCKED_MEMBER = "A file inside it needs a password, so only that file's name is indexed."


def reread_members(context: ExtractionContext, file: IO[bytes], result: ParseResult, read: ReadFile) -> None:
    """Unpack the members that need OCR, a converter, a password or one of our parsers, and run every step on them."""
    records = (record for member in result.members for record in member.records)
    if any(map(response.is_locked, records)) and not context.passwords():
        result.note = LOCKED_MEMBER
    is_container = bool(CONTAINER_TYPES.search(result.mime_type))
    if is_container and any(map(_is_scan, (one for member in result.members for one in member.records))):
        result.lacks_ocr = not ocr.is_on(context, OCR_OF_SCANS, result)
    wanted = [
        member
        for member in result.members
        # A list keeps `any` from stopping early, so that every record's dependencies are noted.
        if any([_needs_rereading(context, record, is_a_file=is_container) for record in member.records])  # noqa: C419
    ]
    if not wanted:
        return
    for member in wanted:
        name = response.name_of(member.records[0])[:200]
        member.truncation_reason = (
            member.truncation_reason or f"Tika could not unpack {name}, so that was not read in full."
        )
    with tempfile.TemporaryFile() as unpacked, suppress(zipfile.BadZipFile):
        context.tika.unpack(file, unpacked, timeout=context.timeout, password=result.password)
        remaining = context.settings.max_characters
        for member, stream in _paired(result.members, wanted, zipfile.ZipFile(unpacked)):
            if remaining < 0:
                context.mark_text_cut(result)
            if remaining < 0 or context.is_out_of_time(result, "all the files inside it were read"):
                break
            with stream, tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                reread = read(copy)
            if reread.has_text():
                member.text = f"{response.label_of(member.records[0])}\n{reread.whole_text()}"
                remaining -= len(squeezed(member.text))
            is_incomplete = reread.problem and reread.has_problem("truncated", "too_large", "failed")
            member.truncation_reason = (
                f"{IN_A_MEMBER}{reread.problem.reason}" if reread.problem and is_incomplete else None
            )
            result.lacks_ocr |= reread.lacks_ocr
            if reread.note and not result.note:
                result.note = reread.note if reread.note.startswith(IN_A_MEMBER) else f"{IN_A_MEMBER}{reread.note}"
            result.note = LOCKED_MEMBER if reread.has_problem("encrypted") else result.note


def unlock(context: ExtractionContext, file: IO[bytes], result: ParseResult, read: ReadFile) -> None:
    """Read a ZIP's encrypted members with the configured passwords. Tika gives only their names."""
    if passwords := context.passwords():
        with tempfile.TemporaryFile() as unlocked, suppress(Unreadable):
            still_locked = context.sandboxed(archives.unlock, file, unlocked, passwords)
            opened = read(unlocked)
            result.members += opened.members
            if opened.problem and opened.problem.status == "truncated":
                result.mark_truncated(opened.problem.reason)
            if not still_locked:
                return
    if result.members:
        result.note = LOCKED_MEMBER
    else:
        result.problem = response.NEEDS_A_PASSWORD


def _is_scan(record: Record) -> bool:
    is_attached = record.get("embeddedResourceType") != "INLINE" and not response.is_preview(record)
    return is_attached and ocr.is_picture(response.type_of(record)) and ocr.may_be_a_scan(record)


def _needs_rereading(context: ExtractionContext, record: Record, *, is_a_file: bool) -> bool:
    """Whether our steps would get more from a member than Tika did. `is_a_file` is false for part of a document."""
    mime_type = response.type_of(record)
    if response.is_preview(record) or response.holds_secrets(record):
        return False
    if ocr.is_picture(mime_type):
        is_illustration = not is_a_file or record.get("embeddedResourceType") == "INLINE"
        return context.can_use(ocr.tool_for(record, is_illustration=is_illustration))
    if response.is_locked(record):
        return bool(context.passwords())
    if not is_a_file:
        return False
    text = response.text_of(record)
    if mime_type == response.PDF:
        return context.can_use(OCR_OF_PICTURES) or any(response.page_faults(record)) or is_overprinted(text)
    if mime_type in SELF_PARSED_TYPES or _has_guessed_encoding(record) or context.is_mostly_padding(text):
        return True
    if (
        response.IWORK.search(mime_type)
        or response.HAS_CELL_VALUES.search(mime_type)
        or plain_text.looks_like_json(text)
    ):
        return True
    converters = context.custom_converters(mime_type)
    if not text.strip():
        if response.OOXML.search(mime_type):
            return True
        converters += built_in_converters(mime_type)
    return any(context.can_use(converter.tool) for converter in converters if converter.gives != "tags")


def _has_guessed_encoding(record: Record) -> bool:
    """Whether Tika had to guess a text member's encoding. A mail declares it, but an archive does not."""
    is_text = response.type_of(record).startswith("text/") and "X-TIKA:internalPath" in record
    return is_text and "UTF" not in str(record.get("Content-Encoding")) and not response.text_of(record).isascii()


def _paired(
    members: list[Member], wanted: list[Member], unpacked: zipfile.ZipFile
) -> Iterator[tuple[Member, IO[bytes]]]:
    """Pair each wanted member with its unpacked bytes.

    Members that share a name are all included, since there is no telling which is which.
    """
    entries = defaultdict(list)
    for entry in unpacked.infolist():
        entries[UUID_PREFIX.sub("", entry.filename)].append(entry)
    # Tika gives an extension to a name that has none, and names a member that has no name by its position.
    spellings = {name.rpartition(".")[0]: name for name in entries} | {name: name for name in entries}
    groups = defaultdict(list)
    for position, member in enumerate(members):
        by_position = spellings.get(str(position)) if len(unpacked.infolist()) == len(members) else None
        groups[spellings.get(response.name_of(member.records[0])) or by_position].append(member)
    wanted_ids = set(map(id, wanted))
    for name, group in groups.items():
        if name and len(group) == len(entries[name]) and wanted_ids.intersection(map(id, group)):
            for member, entry in zip(group, entries[name], strict=True):
                if not response.holds_secrets(member.records[0]):
                    yield member, unpacked.open(entry)
