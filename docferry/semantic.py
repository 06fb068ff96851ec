"""Opens the embedding model that a configuration names."""

from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from docferry.config import Config
from docferry.errors import missing_extra
from pipelines.embed.settings import SemanticSettings

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder


def embedder_of(config: Config) -> "Embedder | None":
    """Return the one embedder that the whole process shares, or None if search by meaning is off."""
    return _embedder(config.semantic) if config.semantic else None


@lru_cache(1)
def _embedder(settings: SemanticSettings) -> "Embedder":
    if not find_spec("fastembed"):
        raise missing_extra("`semantic`", "semantic")
    from pipelines.embed.embedder import Embedder

    return Embedder(settings)
