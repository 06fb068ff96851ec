"""The addresses that a crawl has met, and their answers. It is on disk, since it grows with the site."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from connectors.web.answers import Answer
from connectors.web.urls import INDEX_PAGE, without_query

LINK = "url, depth, from_repeat, is_linked, is_start"
# Nearest to the start first. But the links of repeats go last and deepest first, to see soon if they lead anywhere.
ORDER = "from_repeat NOT NULL, iif(from_repeat IS NULL, depth, -depth)"
SCHEMA = f"""
    CREATE TABLE links ({LINK}, is_waiting, is_deferred, answer, PRIMARY KEY (url));
    CREATE INDEX waiting ON links ({ORDER}) WHERE is_waiting;
    CREATE TABLE originals (key PRIMARY KEY, url) WITHOUT ROWID;
"""


class Link(NamedTuple):
    url: str
    depth: int = 0
    from_repeat: str | None = None
    """The patterns of the page that links to it, if only repeats do. See `Traps`."""
    is_linked: bool = True
    """False for an indexed page that nothing leads to any more."""
    is_start: bool = False


class Frontier:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(SCHEMA)

    def add(self, link: Link) -> bool:
        """Return whether it is new. One that only repeats led to gets another chance when a better page does."""
        if self._db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?, 1, 0, NULL)", link).rowcount:
            return True
        if not link.depth:
            self._db.execute(
                "UPDATE links SET depth = 0, is_start = max(is_start, ?) WHERE url = ?", (link.is_start, link.url)
            )
        if not link.from_repeat:
            again = """UPDATE links SET from_repeat = NULL, is_waiting = 1
                WHERE url = ? AND from_repeat NOT NULL AND answer IS NULL"""
            self._db.execute(again, (link.url,))
        return False

    def take(self, count: int) -> list[Link]:
        waiting = f"SELECT {LINK} FROM links WHERE is_waiting ORDER BY {ORDER}, rowid LIMIT ?"
        links = list(map(Link._make, self._db.execute(waiting, (count,))))
        self._db.executemany("UPDATE links SET is_waiting = 0 WHERE url = ?", [(link.url,) for link in links])
        return links

    def record(self, url: str, answer: Answer, *, is_deferred: bool) -> None:
        """A deferred answer is judged last, once the pages that it names have answered too."""
        brief = answer if is_deferred or not answer.page else _without_links(answer)
        update = "UPDATE links SET answer = ?, is_deferred = ?, is_waiting = 0 WHERE url = ?"
        self._db.execute(update, (brief.model_dump_json(exclude_defaults=True), is_deferred, url))

    def answer(self, url: str | None) -> Answer | None:
        row = self._db.execute("SELECT answer FROM links WHERE url = ? AND answer NOT NULL", (url,)).fetchone()
        return Answer.model_validate_json(row[0]) if row else None

    def deferred(self) -> Iterator[tuple[Link, Answer]]:
        rows = self._db.execute(f"SELECT {LINK}, answer FROM links WHERE is_deferred")
        return ((Link(*link), Answer.model_validate_json(answer)) for *link, answer in rows)

    def original(self, url: str, version: str) -> str:
        """Return the first address with these bytes that differs from this one only by its query, or by index.html."""
        key = f"{version} {without_query(url).removesuffix(INDEX_PAGE)}"
        self._db.execute("INSERT OR IGNORE INTO originals VALUES (?, ?)", (key, url))
        return str(self._db.execute("SELECT url FROM originals WHERE key = ?", (key,)).fetchone()[0])


def _without_links(answer: Answer) -> Answer:
    return answer.model_copy(update={"page": answer.page and answer.page.model_copy(update={"links": ()})})
