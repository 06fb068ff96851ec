"""How a file's embedding is stored, and how its vectors are indexed and searched on either kind of cluster.

`sync.embedding` holds the vectors compactly, and stays with the document through renames and copies. `sync.vectors`
puts them into the cluster's vector index, and only the embedding stage writes it. Any other write thus takes a file
out of the search by meaning, until that stage has seen that the ingest pipeline has left its text as it was.
"""

import hashlib
from array import array
from base64 import b64decode
from typing import Literal

from pydantic import BaseModel

from pipelines.embed.settings import VECTOR_LENGTH
from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.schema.timestamps import Timestamp

VectorType = Literal["dense_vector", "knn_vector"]
"""The type of field in which Elasticsearch, and OpenSearch, index a vector."""

# OpenSearch's default of 100 takes half as long again, and finds no more. Elasticsearch has faster code for this.
OPENSEARCH_GRAPH = {"ef_construction": 64}
EXPLORED_PER_NEIGHBOUR = 2


class Embedding(BaseModel, frozen=True):
    """The outcome of the last attempt to embed a file's text."""

    model: str
    """The fingerprint of the model and its settings."""
    key: str
    """A digest of the model's fingerprint and the text."""
    status: Literal["ok", "truncated", "failed"]
    reason: str | None = None
    attempts: int = 0
    retry_at: Timestamp | None = None
    dimensions: int = 0
    """0 if there is no vector."""
    size: int = 0
    """The length of `vectors`, which a scan leaves out."""
    spans: list[tuple[int, int]] = []
    """The start and end of each passage in `body`."""
    vectors: str = ""
    """In base64: one for each passage, and then one for each section, with a signed byte for each dimension."""

    def of_passages(self) -> bytes:
        return b64decode(self.vectors)[: len(self.spans) * self.dimensions]

    def to_indexed(self) -> Json:
        """Return the value of `sync.vectors`."""
        numbers, size = array("b", b64decode(self.vectors)), self.dimensions
        vectors = (numbers[start : start + size].tolist() for start in range(0, len(numbers), size or 1))
        return {"model": self.model, "passages": [{_field(size): vector} for vector in vectors]}


def embedding_key(fingerprint: str, text: str) -> str:
    return hashlib.sha256(f"{fingerprint}{text}".encode()).hexdigest()


def vector_mapping(vector_type: VectorType, dimensions: int) -> Json:
    """Return the properties that let an index take vectors of this size. Products cost half as much as cosines."""
    field: Json = {"type": vector_type}
    if vector_type == "dense_vector":
        field |= {"dims": dimensions, "element_type": "byte", "index": True, "similarity": "max_inner_product"}
    else:  # The other engines need native libraries, without which the first write ends the node.
        method = {"name": "hnsw", "engine": "lucene", "space_type": "innerproduct", "parameters": OPENSEARCH_GRAPH}
        field |= {"dimension": dimensions, "data_type": "byte", "method": method, "doc_values": False}
    passages = {"type": "nested", "properties": {_field(dimensions): field}}
    return {Field.SYNC: {"properties": {"vectors": {"properties": {"passages": passages}}}}}


def has_vector_mapping(properties: Json, dimensions: int) -> bool:
    for name in Field.PASSAGES.split("."):
        properties = properties.get(name, {}).get("properties", {})
    return _field(dimensions) in properties


def nearest_neighbours(vector_type: VectorType, vector: bytes, count: int, among: Json) -> Json:
    """Return the search for the files with the nearest vectors. `among` applies during that search, not after it."""
    field, numbers = f"{Field.PASSAGES}.{_field(len(vector))}", array("b", vector).tolist()
    explored = EXPLORED_PER_NEIGHBOUR * count
    if vector_type == "dense_vector":
        knn = {"field": field, "query_vector": numbers, "k": count, "num_candidates": explored, "filter": among}
        return {"knn": knn, "size": count}
    passages = {"knn": {field: {"vector": numbers, "k": explored, "filter": among}}}
    return {"query": {"nested": {"path": Field.PASSAGES, "query": passages, "score_mode": "max"}}, "size": count}


def cosine_of(score: float) -> float:
    """Both kinds of cluster turn the product of two vectors into a score that is never negative."""
    return (score - 1 if score >= 1 else 1 - 1 / score) / VECTOR_LENGTH**2


def _field(dimensions: int) -> str:
    """A field's size is fixed for good, so a model with another size gets a field of its own."""
    return f"vector_{dimensions}"
