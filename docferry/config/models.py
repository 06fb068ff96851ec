"""The configuration, once it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from connectors import ConnectorSettings, Context
from docferry.config.audit import AuditSettings
from docferry.config.identities import Identities
from docferry.config.serve import ServeSettings
from docferry.config.workers import WorkerSettings
from docferry.errors import UsageError
from pipelines.embed.settings import SemanticSettings
from pipelines.extract.settings import ExtractionSettings, TikaSettings
from pipelines.index import ElasticsearchSettings
from pipelines.index.kibana import KibanaSettings
from pipelines.index.search.syntax.synonyms import Synonyms
from pipelines.index.search.tuning import Pin, Tuning
from sync.custom.settings import CustomSettings
from sync.report import NO_FILES
from sync.settings import SourceSettings

if TYPE_CHECKING:
    from connectors.ldap.directory import LdapDirectory

NO_DOCUMENTS = (
    "This source has no documents. Check that the script that sends them runs, with this source's URL and token."
)


@dataclass(frozen=True)
class SourceConfig:
    """One entry under `sources`. `settings` are its connector's, and `selection` those that every source has."""

    type: str
    settings: ConnectorSettings
    context: Context
    selection: SourceSettings
    extraction: ExtractionSettings
    weight: float = 1
    """What its files' scores are multiplied by."""
    network_path: str | None = None
    """Where people find the source's top folder, such as `\\\\server\\share`."""

    @property
    def is_custom(self) -> bool:
        """Whether scripts push its documents. Jobs do not ask this, but go through `sync.strategies`."""
        return isinstance(self.settings, CustomSettings)

    @property
    def readers_of_every_file(self) -> frozenset[str] | None:
        """The `readers` setting, unless files can have readers of their own, as pushed documents always can."""
        return None if self.is_custom else self.selection.readers

    @property
    def empty_warning(self) -> str:
        """What to tell the operator if the source turns out to have nothing in it."""
        return NO_DOCUMENTS if self.is_custom else NO_FILES


@dataclass(frozen=True)
class Config:
    elasticsearch: ElasticsearchSettings = field(default_factory=ElasticsearchSettings)
    tika: TikaSettings | None = None
    extraction: ExtractionSettings = field(default_factory=ExtractionSettings)
    kibana: KibanaSettings | None = None
    serve: ServeSettings = field(default_factory=ServeSettings)
    identities: Identities = field(default_factory=Identities)
    directory: "LdapDirectory | None" = None
    workers: WorkerSettings | None = None
    audit: AuditSettings | None = None
    semantic: SemanticSettings | None = None
    synonyms: Synonyms = ()
    pins: tuple[Pin, ...] = ()
    sources: dict[str, SourceConfig] = field(default_factory=dict)
    other_files: frozenset[Path] = frozenset()
    """The other files that the configuration was read from, such as secrets. Some may not exist."""

    @property
    def custom(self) -> dict[str, CustomSettings]:
        """The settings of the custom sources, by name."""
        return {name: one.settings for name, one in self.sources.items() if isinstance(one.settings, CustomSettings)}

    @property
    def gates(self) -> frozenset[str]:
        """The principals that some source needs its readers to hold as well, such as a share's `share_readers`."""
        return frozenset().union(*(source.settings.gates() for source in self.sources.values()))

    @property
    def tuning(self) -> Tuning:
        fields = (field for source in self.sources.values() for field in source.extraction.fields.items())
        return Tuning(
            self.synonyms,
            self.pins,
            {name: source.weight for name, source in self.sources.items() if source.weight != 1},
            frozenset(name for name, field in fields if not field.stored),
        )

    def select(self, names: Sequence[str]) -> list[str]:
        """Check that these sources exist and return their names, or all names if none is given."""
        for name in names:
            if name not in self.sources:
                raise UsageError(f"There is no source named {name}. The configuration has {', '.join(self.sources)}.")
        return list(dict.fromkeys(names or self.sources))
