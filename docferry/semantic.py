"""Opens the embedding model that a configuration names."""

from functools import lru_cache
from typing import TYPE_CHECKING

from docferry.config import Config
from docferry.extras import require_extra
from pipelines.embed.settings import SemanticSettings

if TYPE_CHECKING:
    from pipelines.embed.embedder import Embedder


def embedder_of(config: Config) -> "Embedder | None":
    """Return the one embedder that the whole process shares, or None if search by meaning is off."""
    return _embedder(config.semantic) if config.semantic else None


@lru_cache(1)
def _embedder(settings: SemanticSettings) -> "Embedder":
    require_extra("semantic", "`semantic`")
    from pipelines.embed.embedder import Embedder

    return Embedder(settings)
