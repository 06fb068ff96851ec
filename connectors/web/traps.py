"""Tells when links lead on for ever, as a calendar's do, to pages that differ only in their numbers and dates."""

import hashlib
import mimetypes
import re
import sqlite3
from urllib.parse import urlsplit

MAX_REPEATS = 15
DATE_WORDS = (
    r"(jan|febr?)(uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|nov|dec)(ember)?|oct(ober)?"
    r"|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
)
VARIABLE = re.compile(rf"\d+(st|nd|rd|th)?|(?=.*\d)[\da-f]{{8,}}|{DATE_WORDS}")
DOCUMENT_TYPES = (
    "application/pdf",
    "application/msword",
    "application/vnd.",
    "application/zip",
    "text/plain",
    "text/csv",
)
SCHEMA = """
    CREATE TABLE templates (template PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE repeats (pattern PRIMARY KEY, count) WITHOUT ROWID;
"""


def template_of(text: str) -> str:
    """Return a hash of a text's distinct words, apart from numbers, ids and English names of days and months."""
    words = sorted(word for word in set(re.findall(r"[^\W_]+", text.casefold())) if not VARIABLE.fullmatch(word))
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def is_a_document(url: str) -> bool:
    """A page that links to a new document is no trap, however like others it reads, as a folder's listing may."""
    parts = urlsplit(url)
    return not parts.query and (mimetypes.guess_type(parts.path)[0] or "").startswith(DOCUMENT_TYPES)


class Traps:
    """A page is a repeat if an earlier one had its template.

    A repeat's links are followed until they have given too many more repeats. Those are counted by the linking page's
    template, and by the folder that the link leads into.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(SCHEMA)

    def has_seen(self, template: str) -> bool:
        """Whether an earlier page had this template. From now on, one has."""
        return not self._db.execute("INSERT OR IGNORE INTO templates VALUES (?)", (template,)).rowcount

    def count_repeat(self, url: str, linked_from: str) -> None:
        """Note that a link from a repeat with this template gave another repeat."""
        count = "INSERT INTO repeats VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1"
        self._db.executemany(count, [(linked_from,), (_folder_pattern(url),)])

    def leads_into_one(self, url: str, linked_from: str) -> bool:
        spent = f"SELECT 1 FROM repeats WHERE pattern IN (?, ?) AND count >= {MAX_REPEATS}"
        return self._db.execute(spent, (linked_from, _folder_pattern(url))).fetchone() is not None


def _folder_pattern(url: str) -> str:
    """It is the same for /2026/01/ and /2027/12/, and for /a/b/ and /a/b/a/b/."""
    parts = urlsplit(url)
    path = parts.path if parts.query else parts.path.rpartition("/")[0]
    return "/".join([parts.netloc, *sorted(set(re.sub(r"\d+", "", path).split("/")))])
