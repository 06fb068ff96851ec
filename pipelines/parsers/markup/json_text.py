"""Reads JSON, JSON Lines and Jupyter notebooks as the text that they hold."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

JSON, NOTEBOOK = "application/json", "application/x-ipynb+json"
BEGINS_AS_JSON = re.compile(r'\s*(?:(?://.*|/\*(?s:.*?)\*/)\s*)*+(?:(?:\[\s*)++(?:["{]|[-\d.]+\s*,)|\{\s*(?:"|/[/*]))')
STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
# This matches a picture that is written into the text, or a terminal's colour code.
NOISE = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+|\x1b\[[0-9;]*m")
TAG = re.compile(r"<[^<>]*>")
HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)

# Numbers are kept as they are written, and an object as its pairs, since a key may be there twice.
_decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple, strict=False)


class Document(NamedTuple):
    """The text of a JSON file or a notebook."""

    mime_type: str
    text: str
    title: str | None


def read(file: IO[bytes], max_characters: int) -> Document | None:
    """Read a file of one JSON value, or of one to a line. None if it is not valid."""
    data = file.read()
    try:
        values = [json.loads(data, cls=lambda: _decoder)]  # type: ignore[arg-type]
    except ValueError:
        try:
            values = [_decoder.decode(line.decode("utf-8-sig")) for line in data.splitlines() if line.strip()]
        except ValueError:
            return None
    top = dict(values[0]) if len(values) == 1 and isinstance(values[0], tuple) else {}
    if {"cells", "nbformat"} <= top.keys():
        cells = [dict(cell) for cell in top["cells"]]
        prose = "\n".join("".join(cell.get("source", "")) for cell in cells if cell.get("cell_type") == "markdown")
        heading = HEADING.search(prose)
        return Document(NOTEBOOK, _joined(_notebook_lines(cells), max_characters), heading[1] if heading else None)
    title = top.get("title")
    return Document(JSON, _joined(_lines(values), max_characters), title if isinstance(title, str) else None)


def unescaped(text: str) -> str:
    """Decode the escapes in the strings of JSON that is not valid, as when it has comments or is cut off."""
    return STRING.sub(_unescaped_string, text)


def _unescaped_string(literal: re.Match[str]) -> str:
    with suppress(ValueError):
        return f'"{_decoder.decode(literal[0])}"'
    return literal[0]


def _lines(value: object, label: str = "") -> Iterator[str]:
    """Yield a line for each key and each plain value, as `key: value` where they belong together."""
    if not isinstance(value, tuple | list):
        yield f"{label} {value if isinstance(value, str) else json.dumps(value)}".lstrip()
        return
    if label:
        yield label
    for member in value:
        yield from _lines(member[1], f"{member[0]}:") if isinstance(value, tuple) else _lines(member)


def _notebook_lines(cells: list[dict[str, Any]]) -> Iterator[str]:
    """Yield each cell's source and the text of its outputs. A text is stored as a string or as a list of lines."""
    for cell in cells:
        yield "".join(cell.get("source", ""))
        for output in map(dict, cell.get("outputs", [])):
            forms = dict(output.get("data", ()))
            yield "".join(output.get("text", ""))
            yield "\n".join(output.get("traceback", []))
            yield "".join(forms.get("text/markdown") or forms.get("text/plain", ""))
            if "text/plain" not in forms or "".join(forms["text/plain"]).startswith("<"):  # It names only a class.
                yield TAG.sub(" ", "".join(forms.get("text/html", "")))


def _joined(lines: Iterator[str], max_characters: int) -> str:
    kept = []
    for line in filter(None, lines):
        kept.append(NOISE.sub("", line))
        if (max_characters := max_characters - len(kept[-1])) < 0:
            break
    return "\n".join(kept)
