"""Prints to the terminal. Names and text come from other people's files, so they are never taken as markup."""

import json
import re
import sys
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

# Control characters, those that reverse the direction of text, and stray bytes of a file's name.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(value: object, style: str = "") -> Text:
    """Return a value as text in which control characters are escaped."""
    return Text(UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(value)), style)


def print_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    text = UNSAFE.sub(lambda found: found[0] if found[0] == "\n" else json.dumps(found[0])[1:-1], text)
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.flush()


def print_prose(text: Text, console: Console = out, *, hanging: int = 0) -> None:
    """Print text wrapped between words on a terminal, and as one line anywhere else."""
    lines = text.wrap(console, console.width - hanging) if console.is_terminal else [text]
    console.print(Text("\n" + " " * hanging).join(lines), soft_wrap=True)


def print_error(message: str) -> None:
    for line in message.split("\n"):
        print_prose(Text.assemble(("error: ", "bold red"), safe(line)), err)


def print_table(headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a table, with columns of whole numbers aligned to the right."""
    cells = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        justify: Literal["left", "right"] = "right" if any(isinstance(row[position], int) for row in cells) else "left"
        table.add_column(header, justify=justify, overflow="fold", no_wrap=header == "Source")
    for row in cells:
        table.add_row(*map(_cell, row))
    out.print(table)


def is_confirmed(question: str) -> bool:
    try:
        return bool(sys.stdin) and typer.confirm(question, err=True)
    except typer.Abort:
        return False


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _cell(value: object) -> Text:
    if isinstance(value, int):
        return Text(f"{value:,}", "" if value else "dim")
    return value if isinstance(value, Text) else safe(value)
