"""Prints CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence

from docferry.cli.terminal import safe

# A spreadsheet may split a line at a semicolon, and then read what follows as a cell of its own.
FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")


def print_csv(headers: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print each row as it comes, in UTF-8. A text that would be taken for a formula gets an apostrophe before it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    writer = csv.writer(sys.stdout)
    writer.writerow(headers)
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    return value if value is None or isinstance(value, int) else FORMULA.sub(r"\1'", safe(value).plain)
