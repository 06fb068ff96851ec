"""The names by which queries refer to the fields of a stored document."""

from enum import StrEnum
from typing import Literal

ValueType = Literal["keyword", "number", "date"]


class Field(StrEnum):
    SOURCE = "source"
    ID = "id"
    TYPE = "type"
    NAME = "name"
    NAME_PARTS = "name_parts"
    PATH = "path"
    PATH_WORDS = "path.text"
    URL = "url"
    EXTENSION = "extension"
    MIME_TYPE = "mime_type"
    KIND = "kind"
    OWNER = "owner"
    COPY_OF = "copy_of"
    SIZE = "size"
    CREATED_AT = "created_at"
    UPDATED_AT = "updated_at"
    CREATED_BY = "created_by"
    UPDATED_BY = "updated_by"

    TITLE = "title"
    AUTHOR = "author"
    SUBJECT = "subject"
    DESCRIPTION = "description"
    KEYWORDS = "keywords"
    LANGUAGE = "language"
    HEADINGS = "headings"
    PROPERTIES = "properties"
    MAPPED = "fields"
    THUMBNAIL = "thumbnail"
    BODY = "body"

    READERS = "_allow_access_control"
    DENIED = "_deny_access_control"

    EXTRACTION = "extraction"
    STATUS = "extraction.status"
    REASON = "extraction.reason"
    EXTRACTION_KEY = "extraction.key"
    CONDITIONS = "extraction.conditions"
    RETRY_AT = "extraction.retry_at"

    SYNC = "sync"
    REF = "sync.ref"
    ANCESTORS = "sync.ancestors"
    RECHECK = "sync.recheck"
    READERS_UNTIL = "sync.readers_until"
    IDENTITY = "sync.identity"
    HELD_AT = "sync.held_at"
    COPY_HASH = "sync.copy_hash"
    CONTENT = "sync.content"
    UNSTORED = "sync.unstored"
    PUSHED = "sync.pushed"
    PUSHED_AT = "sync.pushed_at"
    SYNC_SIZE = "sync.size"
    TEXT_LENGTH = "sync.text_length"

    EMBEDDING = "sync.embedding"
    EMBEDDING_MODEL = "sync.embedding.model"
    EMBEDDING_KEY = "sync.embedding.key"
    EMBEDDING_STATUS = "sync.embedding.status"
    EMBEDDING_RETRY_AT = "sync.embedding.retry_at"
    EMBEDDING_SPANS = "sync.embedding.spans"
    EMBEDDING_VECTORS = "sync.embedding.vectors"
    INDEXED_VECTORS = "sync.vectors"
    INDEXED_MODEL = "sync.vectors.model"
    PASSAGES = "sync.vectors.passages"

    @property
    def keyword(self) -> str:
        """The name of a text field's subfield that holds each value whole."""
        return f"{self}.keyword"

    @property
    def exact(self) -> str:
        """The name of a field's subfield that holds its words as they are written."""
        return f"{self}.exact"

    @property
    def thai(self) -> str:
        """The name of a text field's subfield that holds its Thai words."""
        return f"{self}.thai"


def mapped_field(name: str, value_type: ValueType) -> str:
    """Return the name of the subfield that holds a configured or pushed field's values as this type."""
    return f"{Field.MAPPED}.{name}.{value_type}"
