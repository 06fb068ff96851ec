"""Tells the files that are sure to be plain prose, which spares Tika a request that would only give their type.

When in doubt it says no. The exceptions below follow the patterns in Tika's tika-mimetypes.xml, and its CSV sniffer.
"""

import codecs
import re
from collections import Counter

HEAD_SIZE = 20_000  # As far as Tika looks for a table, which is further than it looks for any other type.
# Nearly every signature begins with a sign or with two capitals, and a mail's first line has a colon.
BEGINS_AS_PROSE = re.compile(r"\ufeff?(#+ )?[^\W\d_](?![A-Z])[^:\n]*(\n|$)")
OTHER_SIGNATURES = re.compile(
    r"(From|diff|solid|rem|function|eval|var|begin|Only in|Common subdirectories|(Forward|Pipe) to)\b"
    r"|Article|AutoCAD|StartFont|Jigsaw|This is (TeX|METAFONT)|lrs=|# (Makefile|KDE)|.(Sample|Source) Name"
)
# Control codes, a tag, a line of PDF or PostScript, a mail, or a quoted cell.
SIGNS_OF_ANOTHER_TYPE = re.compile(
    r"[\x00-\x08\x0b\x0e-\x1f\x7f]|<[A-Za-z!?]|%(PDF|A|%)|\nMessage-ID:|BinHex|\"[,;\t|]|[,;\t|]\""
)
DELIMITERS = ",;\t|"
MAX_SHARE_OF_EQUAL_ROWS = 0.4


def is_prose(head: bytes) -> bool:
    """`head` is the first `HEAD_SIZE` bytes of a file."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    if not BEGINS_AS_PROSE.match(text) or OTHER_SIGNATURES.match(text) or SIGNS_OF_ANOTHER_TYPE.search(text):
        return False
    lines = list(filter(None, text.splitlines()))
    return not any(_has_equal_rows(lines, delimiter) for delimiter in DELIMITERS if delimiter in text)


def _has_equal_rows(lines: list[str], delimiter: str) -> bool:
    counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
    return max(counts.values()) > MAX_SHARE_OF_EQUAL_ROWS * len(lines)
