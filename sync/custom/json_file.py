"""Reads the records in a file of JSON one at a time, however it was saved."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

CHUNK_SIZE = 1 << 16
MAX_SIZE = 400_000_000  # An uploaded file's text can have 50 MB, and an escape takes six characters.
TOO_LONG = f"It has more than {MAX_SIZE:,} characters. Put each document on a line of its own."
BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
RECORD_END = re.compile(r"\s*(?:,\s*)?(?:[\]{]|\Z)")
LOOKAHEAD = 1000  # A value or an error this near the window's end may look different once more has been read.
COMPRESSED = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zX", b"BZh")


@dataclass(frozen=True)
class Entry:
    """One record of a file, or the reason why it could not be read."""

    place: str
    """Such as `line 7`."""
    value: object = None
    problem: str | None = None


def read_entries(file: io.BufferedReader) -> Iterator[Entry]:
    """Read NDJSON, an array, or pages with `results`, in UTF-8 or UTF-16."""
    if file.peek(4).startswith(COMPRESSED):
        yield Entry("line 1", problem="The file is compressed. Unpack it first.")
        return
    # A stray byte then spoils only its own record, which is refused as not Unicode.
    encoding = json.detect_encoding(file.peek(4)[:4])
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    text = _Text(io.TextIOWrapper(file, encoding, errors))
    try:
        yield from _by_line(text) if _is_ndjson(text.read_more()) else _by_value(text)
    except UnicodeDecodeError:
        yield Entry(text.place, problem=f"The rest of the file is not {encoding.upper()} text, or was cut short.")


class _Text:
    """A window on a file. All before `start` has been dealt with."""

    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file, self._line = file, 1
        self.window, self.start, self.has_ended = "", 0, False

    @property
    def place(self) -> str:
        return f"line {self._line}"

    @property
    def unread(self) -> int:
        return len(self.window) - self.start

    def read_more(self) -> str:
        more = self._file.read(max(CHUNK_SIZE, self.unread))
        self.window, self.start, self.has_ended = self.window[self.start :] + more, 0, not more
        return self.window

    def take(self, end: int) -> str:
        taken, self.start = self.window[self.start : end], end
        self._line += taken.count("\n")
        return taken


def _is_ndjson(head: str) -> bool:
    """Whether each line stands alone. The second line counts too, since the first may be the bad one."""
    first, second, *_ = (*(line.rstrip() for line in head.split("\n") if line.strip()), "", "")
    if (first := first.lstrip()).startswith("["):
        return first.endswith("]") and second.startswith("{")
    begins_a_value = first.startswith("{") and not first.endswith("}") and bool(second)
    return not begins_a_value or (second.startswith("{") and not first.endswith("["))


def _by_line(text: _Text) -> Iterator[Entry]:
    while text.unread or not text.has_ended:
        place, is_too_long = text.place, False
        while not (end := text.window.find("\n", text.start) + 1) and not text.has_ended:
            if text.unread > MAX_SIZE:
                is_too_long, text.start = True, len(text.window)
            text.read_more()
        line = text.take(end or len(text.window)).strip().removeprefix("\ufeff")  # Joined files have a BOM each.
        if is_too_long:
            yield Entry(place, problem=TOO_LONG)
        elif line:
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                yield Entry(place, problem=_not_json(error))
            else:
                yield from _entries_in(value, place)


def _by_value(text: _Text) -> Iterator[Entry]:
    """Read values that span lines or share one. After bad syntax, nothing shows where the next one begins."""
    decoder, count, depth = json.JSONDecoder(), 0, 0
    while text.unread or not text.has_ended:
        gap = text.take(found.end() if (found := BETWEEN_RECORDS.match(text.window, text.start)) else text.start)
        depth += gap.count("[") - gap.count("]")
        if not text.unread:
            text.read_more()
            continue
        place = f"{text.place}, record {count + 1}" if depth > 0 else text.place
        try:
            value, end = decoder.raw_decode(text.window, text.start)
            # A misplaced brace could otherwise cut a document off from its permissions.
            problem = None if RECORD_END.match(text.window, end) else "It is not followed by another JSON object."
        except json.JSONDecodeError as error:
            problem, end = _not_json(error), len(text.window) if error.msg.startswith("Unterminated") else error.pos
        except (ValueError, RecursionError) as error:
            problem, end = _not_json(error), text.start
        if len(text.window) - end < LOOKAHEAD and not text.has_ended:
            if text.unread <= MAX_SIZE:
                text.read_more()
                continue
            problem = TOO_LONG
        if problem:
            yield Entry(place, problem=f"{problem} The rest of the file was not read.")
            return
        text.take(end)
        count += 1
        yield from _entries_in(value, place)
    if depth > 0:
        yield Entry(text.place, problem="The file ends before its array does, so it may have been cut short.")


def _entries_in(value: object, place: str) -> Iterator[Entry]:
    is_page = isinstance(value, dict) and "id" not in value and "results" in value
    records = value["results"] if isinstance(value, dict) and is_page else value
    if isinstance(records, list):
        yield from (Entry(f"{place}, result {number}", one) for number, one in enumerate(records, 1))
    else:
        yield Entry(place, value)


def _not_json(error: Exception) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting") if isinstance(error, json.JSONDecodeError) else None
    return f"It is not valid JSON ({cause or 'too deeply nested, or too long a number'})."
