"""Lists every file in a scope, with its readers."""

from collections.abc import Iterator
from typing import NamedTuple

from pipelines.index.schema.fields import Field
from pipelines.index.search.scope import Scope

FIELDS = [Field.ID, Field.PATH, Field.URL, Field.READERS, Field.DENIED]


class ListedFile(NamedTuple):
    """A file's true place, and the allow and deny lists that the reader filter goes by."""

    source: str
    id: str
    path: str
    url: str
    readers: frozenset[str]
    denied: frozenset[str]


def list_files(scope: Scope) -> Iterator[ListedFile]:
    for source, found in scope.scan(FIELDS):
        item_id, path, url, readers, denied = (_values(found.get(field)) for field in FIELDS)
        yield ListedFile(
            source, ", ".join(item_id), ", ".join(path), ", ".join(url), frozenset(readers), frozenset(denied)
        )


def _values(stored: object) -> list[str]:
    """A user's ingest processor may have left any field with no value, one or many."""
    return [] if stored is None else list(map(str, stored if isinstance(stored, list) else [stored]))
