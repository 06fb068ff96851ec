"""The versions of the stored format, and what an existing index records about itself."""

from dataclasses import dataclass
from typing import Self

from pipelines.index.cluster import ClusterError
from pipelines.index.raw import Json
from pipelines.index.schema.embedding import VectorType
from pipelines.index.schema.fields import Field

FORMAT = 4
"""The format that new indexes get. Raise it when a source's index needs a new mapping, and migration follows.

Jobs and searches go on in an older index until its migration is done, so they must work with every format from
`OLDEST_FORMAT` on. Format 3 indexes only the stems of its text, and may lack `sync.size`.
"""
OLDEST_FORMAT = 3
STATE_FORMAT = 3
"""The format of the indexes that all sources share: the state, the identities and the trash."""


@dataclass(frozen=True)
class IndexInfo:
    """The facts about one of our indexes that exists, and whose format this version can use."""

    name: str
    format: int
    id: str
    """Ties a cursor to the documents that it describes. It is our own, since Serverless may hide an index's UUID."""
    analyzer: str | None
    properties: Json
    """The mapping of each top-level field."""
    vector_type: VectorType | None = None
    """None if it was made without `semantic`, and so can hold no vectors."""

    @property
    def fields(self) -> frozenset[str]:
        """The names under `fields` that are searchable."""
        return frozenset(self.properties.get(Field.MAPPED, {}).get("properties", {}))

    @property
    def has_old_format(self) -> bool:
        return self.format < FORMAT

    @classmethod
    def from_json(cls, name: str, description: Json, oldest: int, newest: int) -> Self:
        """Read the cluster's description of an index, and refuse one that this version must not touch."""
        mappings = description["mappings"]
        meta = mappings.get("_meta", {})
        if not isinstance(version := meta.get("format"), int):
            raise ClusterError(f"The index {name} is not docferry's. Choose another `elasticsearch.index_prefix`.")
        if version > newest:
            raise ClusterError(
                f"The index {name} has format {version}, and this docferry knows formats up to {newest}. "
                "Upgrade docferry."
            )
        if version < oldest:
            raise ClusterError(
                f"The index {name} has format {version}, which no release of docferry has written. "
                "Choose another `elasticsearch.index_prefix`, and sync again."
            )
        properties = mappings.get("properties", {})
        return cls(name, version, meta.get("id", ""), meta.get("analyzer"), properties, meta.get("vector_type"))
