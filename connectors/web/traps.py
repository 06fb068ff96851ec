"""Tells when links lead on for ever, as a calendar's do, or through every combination of filters."""

import hashlib
import re
import sqlite3
from urllib.parse import parse_qsl, urlsplit

from connectors.web.answers import Page
from connectors.web.frontier import Link

MAX_REPEATS = 15
MAX_KINDS_OF_QUERY = 12
DATE_WORDS = (
    r"(jan|febr?)(uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|nov|dec)(ember)?|oct(ober)?"
    r"|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
)
VARIABLE = re.compile(rf"\d+(st|nd|rd|th)?|(?=.*\d)[\da-f]{{8,}}|{DATE_WORDS}")
FEEDS = re.compile(r"calendar|rss|atom|json")
SCHEMA = """
    CREATE TABLE seen (mark PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE repeats (pattern PRIMARY KEY, count) WITHOUT ROWID;
    CREATE TABLE queries (path, names, PRIMARY KEY (path, names)) WITHOUT ROWID;
"""


def template_of(text: str, apart_from: str = "") -> str:
    """Return a hash of a text's distinct words, without numbers, ids and English names of days and months."""
    words = sorted(word for word in _words(text) - _words(apart_from) if not VARIABLE.fullmatch(word))
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


class Traps:
    """A page is a repeat if an earlier one had its template, and a file if an earlier one had its bytes.

    A repeat's links are followed until they have given too many more repeats, with nothing new in between. Those are
    counted by the linking page's template and by its folder, which together are its `patterns`.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(SCHEMA)

    def patterns_if_repeat(self, link: Link, page: Page) -> str | None:
        """Take note of where a link has led."""
        if FEEDS.search(page.mime_type or "") or ".ics" in link.url:  # A calendar has one of these for each month.
            return None
        mark = page.template or page.version
        is_repeat = not self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (mark,)).rowcount
        count = "INSERT INTO repeats VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = (count + 1) * ?2"
        self._db.executemany(count, [(pattern, is_repeat) for pattern in (link.from_repeat or "").split()])
        return f"{mark} {_folder_pattern(link.url)}" if is_repeat else None

    def leads_into_one(self, link: Link) -> bool:
        spent = f"SELECT 1 FROM repeats WHERE pattern IN (?, ?) AND count >= {MAX_REPEATS}"
        if link.from_repeat and self._db.execute(spent, link.from_repeat.split()).fetchone():
            return True
        return bool(link.depth and "?" in link.url) and self._is_one_kind_of_query_too_many(link.url)

    def _is_one_kind_of_query_too_many(self, url: str) -> bool:
        """Filters give one path ever new sets of parameters, whereas real pages differ in their values."""
        path, _, query = url.partition("?")
        names = " ".join(sorted(name for name, _ in parse_qsl(query)))
        known = [row[0] for row in self._db.execute("SELECT names FROM queries WHERE path = ?", (path,))]
        if names not in known and len(known) >= MAX_KINDS_OF_QUERY:
            return True
        self._db.execute("INSERT OR IGNORE INTO queries VALUES (?, ?)", (path, names))
        return False


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _folder_pattern(url: str) -> str:
    """It is the same for /2026/01/ and /2027/12/, and for /a/b/ and /a/b/a/b/."""
    parts = urlsplit(url)
    path = parts.path if parts.query else parts.path.rpartition("/")[0]
    return "/".join([parts.netloc, *sorted(set(re.sub(r"\d+", "", path).split("/")))])
