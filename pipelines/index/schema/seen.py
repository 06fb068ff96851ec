"""A file that someone was shown, as the audit records it."""

from collections.abc import Container
from typing import Self

from pydantic import BaseModel

from pipelines.index.schema.document import IndexedDocument


class SeenFile(BaseModel, frozen=True):
    """Nothing in it is masked, so it is never for the person who was shown the file."""

    source: str
    id: str
    path: str
    identity: str | None = None
    copy_of: str | None = None

    @classmethod
    def of(cls, document: IndexedDocument) -> Self:
        return cls(
            source=document.source,
            id=document.id,
            path=document.path,
            identity=document.sync.identity,
            copy_of=document.copy_of,
        )

    def may_be(self, other: "SeenFile", sources: Container[str]) -> bool:
        """Whether it has the other's id, path or bytes. A source that is not among `sources` may have been renamed."""
        is_same_item = self.id == other.id or (self.identity is not None and self.identity == other.identity)
        is_same_source = self.source == other.source or self.source not in sources
        has_same_bytes = self.copy_of is not None and self.copy_of == other.copy_of
        return has_same_bytes or (is_same_source and (is_same_item or self.path == other.path))
