"""Hands a file to the converters of its type."""

import json
import tempfile
from collections.abc import Callable
from typing import IO

from pipelines.extract import converters
from pipelines.extract.effort import Effort, trouble_of
from pipelines.extract.findings import Findings, Trouble
from pipelines.extract.plain_text import WIDEST_CHARACTER
from pipelines.extract.settings import Converter
from pipelines.parsers import Unreadable, programs

Read = Callable[[IO[bytes]], Findings]


def convert(effort: Effort, file: IO[bytes], found: Findings, read: Read, *, may_guess: bool) -> None:
    """The configuration's own converters replace what Tika read. Ours are for when it read nothing."""
    own, had_no_parser = effort.own_converters(found.mime_type), found.is_troubled_by("unsupported")
    sure = [*own, *converters.of(found.mime_type, converters.TABLE)]
    guesses = converters.guesses(found.mime_type) if may_guess and found.is_troubled_by("unsupported", "failed") else []
    missing, refusals, is_converted = [], [], False
    for row in (*sure, *guesses):
        if row.gives != "tags" and (is_converted or (found.has_text() and row not in own)):
            continue
        if not effort.circumstances.has(program := f"program:{row.command[0]}"):
            effort.depend_on(program)
            missing += [row] if row in sure or had_no_parser else []
            continue
        try:
            is_converted |= _run(effort, file, row, found, read)
        except Unreadable as refusal:
            refusals += [trouble_of(refusal)] if row in sure and row.gives != "tags" else []
    if is_converted or not (missing or refusals):
        return
    trouble = _for_want_of(missing, found.mime_type, is_sure=missing[0] in sure) if missing else refusals[0]
    if not found.has_text():
        found.trouble = trouble
    elif own:
        found.note = trouble.reason


def _for_want_of(missing: list[Converter], mime_type: str, *, is_sure: bool) -> Trouble:
    packages = ", ".join(dict.fromkeys(row.package or row.command[0] for row in missing))
    can = "can" if is_sure else "might"
    return Trouble("unsupported", f"Files of type {mime_type} {can} be read once you install {packages}.")


def _run(effort: Effort, file: IO[bytes], row: Converter, found: Findings, read: Read) -> bool:
    """Return whether it gave the file's text."""
    unpacks = row.gives == "files"
    most = effort.most_unpacked if unpacks else WIDEST_CHARACTER * effort.settings.most_characters
    with tempfile.TemporaryFile() as output:
        was_stopped, complaint = effort.sandboxed(
            programs.run, file, output, row.command, unpacks=unpacks, most_bytes=most, seconds=effort.seconds_left
        )
        if unpacks and was_stopped:
            effort.depend_on("max_file_size")
            raise Unreadable(effort.too_much_to_unpack, "too_large")
        if unpacks:
            unpacked = read(output)
            found.text, found.members, found.trouble = unpacked.text, unpacked.members, unpacked.trouble
            if complaint:
                found.fall_short(complaint)
            return True
        printed = output.read(most).decode(errors="replace")
    if row.gives == "tags":
        _add_tags(found, printed, row)
        return False
    if not printed.strip():
        return False
    found.text, found.members, found.trouble = printed, [], None
    if was_stopped:
        effort.cut_text(found)
    return True


def _add_tags(found: Findings, printed: str, row: Converter) -> None:
    try:
        tags = json.loads(printed, parse_float=str, parse_int=str)
        tags = dict(tags[0] if isinstance(tags, list) else tags)
    except (ValueError, TypeError, IndexError) as error:
        raise Unreadable(f"{row.command[0]} prints no JSON object.") from error
    for name, value in tags.items():
        found.properties.setdefault(name, [str(one) for one in (value if isinstance(value, list) else [value])])
    if found.is_troubled_by("unsupported") and tags.keys() - {"SourceFile"} and "Error" not in tags:
        found.trouble = None
