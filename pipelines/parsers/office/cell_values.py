"""Reads the values behind a workbook's cells. Tika gives a cell only as it is shown, such as 3/14/25 or 48,251."""

import re
import zipfile
from contextlib import suppress
from datetime import date
from itertools import chain
from typing import IO

from python_calamine import CalamineWorkbook

NUMBER_FORMAT = re.compile(rb"""numFmtId=["'][1-9]""")  # Format 0 is General, which shows a number as it is.
MAX_DECIMALS = 4  # A number with more is the result of a division, and nobody types that into a search.


def read(file: IO[bytes], max_characters: int) -> list[str]:
    """Each distinct date in ISO form, and each distinct number in plain digits. Nothing if no cell can hide one."""
    if _has_no_number_formats(file):
        return []
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    values: dict[str, None] = {}
    for name in workbook.sheet_names:
        cells = dict.fromkeys(chain.from_iterable(workbook.get_sheet_by_name(name).to_python()))
        for value in filter(None, map(_plain, cells)):
            if value not in values and (max_characters := max_characters - len(value) - 1) < 0:
                return list(values)
            values[value] = None
    return list(values)


def _has_no_number_formats(file: IO[bytes]) -> bool:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as package:
        return not NUMBER_FORMAT.search(package.read("xl/styles.xml"))
    return False


def _plain(cell: object) -> str | None:
    if isinstance(cell, date):
        return cell.isoformat()[: len("2025-03-14")]
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return None
    # Rounding to a spreadsheet's 15 digits takes off the noise of binary fractions. A whole number has none.
    digits = f"{abs(cell):.0f}" if cell % 1 == 0 else f"{abs(cell):.15g}"
    return digits if len(digits.partition(".")[2]) <= MAX_DECIMALS else None
