"""Shows a crawling connector what the index holds of its source."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from connectors import Item


@dataclass
class StoredItems:
    """A `connectors.LastScan` over a tree's table. Held items are left out, since they have left the source."""

    db: sqlite3.Connection
    may_download: bool

    def get(self, item_id: str) -> Item | None:
        row = self.db.execute("SELECT item FROM stored WHERE id = ? AND NOT held", (item_id,)).fetchone()
        return Item.model_validate_json(row["item"]) if row else None

    def __iter__(self) -> Iterator[Item]:
        rows = self.db.execute("SELECT item FROM stored WHERE NOT held ORDER BY id")
        return (Item.model_validate_json(row["item"]) for row in rows)
