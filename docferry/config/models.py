"""The configuration, once it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from connectors import ConnectorSettings, Context
from docferry.app.identities import Identities
from docferry.config.serve import ServeSettings
from docferry.config.workers import WorkerSettings
from docferry.errors import UsageError
from pipelines.extract import ExtractionSettings, TikaSettings
from pipelines.index import ElasticsearchSettings
from pipelines.index.kibana import KibanaSettings
from pipelines.index.search.parse import Synonyms
from sync.custom.settings import CustomSettings
from sync.settings import SourceSettings


@dataclass(frozen=True)
class SourceConfig:
    type: str
    settings: ConnectorSettings
    context: Context
    selection: SourceSettings
    extraction: ExtractionSettings

    @property
    def is_custom(self) -> bool:
        """It has no connector: scripts push its documents."""
        return isinstance(self.settings, CustomSettings)


@dataclass(frozen=True)
class Config:
    elasticsearch: ElasticsearchSettings = field(default_factory=ElasticsearchSettings)
    tika: TikaSettings | None = None
    extraction: ExtractionSettings = field(default_factory=ExtractionSettings)
    kibana: KibanaSettings | None = None
    serve: ServeSettings = field(default_factory=ServeSettings)
    identities: Identities = field(default_factory=Identities)
    workers: WorkerSettings | None = None
    synonyms: Synonyms = ()
    sources: dict[str, SourceConfig] = field(default_factory=dict)
    other_files: frozenset[Path] = frozenset()
    """Those beside the configuration itself that it is made from, such as secrets. Some may not exist."""

    @property
    def custom(self) -> dict[str, CustomSettings]:
        return {name: one.settings for name, one in self.sources.items() if isinstance(one.settings, CustomSettings)}

    def select(self, names: Sequence[str]) -> list[str]:
        """The sources with these names, or all of them."""
        for name in names:
            if name not in self.sources:
                raise UsageError(f"There is no source named {name}. The configuration has {', '.join(self.sources)}.")
        return list(dict.fromkeys(names or self.sources))
