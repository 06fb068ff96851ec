"""A file that someone was shown, as the audit records it."""

from typing import Self

from pydantic import BaseModel

from pipelines.index.schema.document import IndexedDocument


class SeenFile(BaseModel, frozen=True):
    """Nothing in it is masked, so it is never for the person who was shown the file."""

    source: str
    id: str
    path: str
    copy_of: str | None = None

    @classmethod
    def of(cls, document: IndexedDocument) -> Self:
        return cls(source=document.source, id=document.id, path=document.path, copy_of=document.copy_of)

    def is_same_as(self, other: "SeenFile") -> bool:
        """The same bytes count too, since in a folder source a renamed file has a new id."""
        is_same_place = self.source == other.source and (self.id == other.id or self.path == other.path)
        return is_same_place or (self.copy_of is not None and self.copy_of == other.copy_of)
