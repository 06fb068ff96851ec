"""Arithmetic on vectors, which are the rows of a matrix."""

import numpy as np
from numpy.typing import NDArray

from pipelines.embed.settings import VECTOR_LENGTH

Vectors = NDArray[np.float32]


def normalized(vectors: Vectors) -> Vectors:
    """Scale each vector to the length 1, so that the product of two is their cosine similarity."""
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / lengths).astype(np.float32)


def to_bytes(vectors: Vectors) -> bytes:
    """Round vectors of a length up to 1 to signed bytes, which changes a similarity by about 0.003."""
    return bytes(np.rint(VECTOR_LENGTH * vectors).astype(np.int8))


def from_bytes(data: bytes, dimensions: int) -> Vectors:
    return normalized(np.frombuffer(data, np.int8).reshape(-1, dimensions).astype(np.float32))
