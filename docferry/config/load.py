"""Composes each package's settings into one configuration."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from connectors import ConnectorSettings, registry
from connectors.folder import FolderSettings
from docferry.config.document import ConfigFile
from docferry.config.validate import nearest, validate
from docferry.errors import UsageError
from docferry.services.home import home_path
from pipelines.extract import ExtractionSettings, TikaSettings
from pipelines.index import ElasticsearchSettings
from pipelines.index.settings import IndexName
from pipelines.settings import Settings


@dataclass(frozen=True)
class SourceConfig:
    type: str
    settings: ConnectorSettings
    extraction: ExtractionSettings


@dataclass(frozen=True)
class Config:
    elasticsearch: ElasticsearchSettings = field(default_factory=ElasticsearchSettings)
    tika: TikaSettings | None = None
    extraction: ExtractionSettings = field(default_factory=ExtractionSettings)
    sources: dict[str, SourceConfig] = field(default_factory=dict)

    def select(self, names: Sequence[str]) -> list[str]:
        """The sources with these names, or all of them."""
        for name in names:
            if name not in self.sources:
                raise UsageError(f"There is no source named {name}. The configuration has {', '.join(self.sources)}.")
        return list(dict.fromkeys(names or self.sources))


class _Sections(Settings, frozen=True):
    elasticsearch: ElasticsearchSettings = ElasticsearchSettings()
    tika: TikaSettings | None = None
    extraction: ExtractionSettings = ExtractionSettings()
    sources: dict[IndexName, dict[str, Any]] = Field(default_factory=dict)


class _AnySource(Settings, frozen=True):
    """What every source has, whatever its connector."""

    type: str
    extraction: ExtractionSettings = ExtractionSettings()


def load_config(path: Path, *, with_sources: bool = True) -> Config:
    """Without its sources, a configuration loads even where their secrets are not at hand."""
    file = ConfigFile(path)
    sections = validate(file, _Sections, file.read(skip=None if with_sources else "sources"), at=())
    sources = {}
    if sections:
        for name, values in sections.sources.items():
            if source := _source(file, name, values, sections.extraction):
                sources[name] = source
        if with_sources and not sections.sources:
            file.report(("sources",), "should name at least one source, as in config.example.yml")
        if (certificates := sections.elasticsearch.ca_certs) and not certificates.exists():
            file.report(("elasticsearch", "ca_certs"), f"names {certificates}, which does not exist")
    file.raise_problems()
    assert sections is not None
    secrets = {path, home_path(), *file.secret_files, *_files_named_by(sources)}
    sources = {name: keeping_private(source, secrets) for name, source in sources.items()}
    return Config(sections.elasticsearch, sections.tika, sections.extraction, sources)


def keeping_private(source: SourceConfig, secrets: set[Path]) -> SourceConfig:
    """A folder that holds our own secrets must not make them searchable."""
    if not isinstance(source.settings, FolderSettings):
        return source
    private_paths = source.settings.private_paths | secrets
    return replace(source, settings=source.settings.model_copy(update={"private_paths": private_paths}))


def _source(file: ConfigFile, name: str, values: dict[str, Any], defaults: ExtractionSettings) -> SourceConfig | None:
    at, common_keys = ("sources", name), _AnySource.model_fields
    if not (common := validate(file, _AnySource, {key: values[key] for key in common_keys if key in values}, at)):
        return None
    if common.type not in (types := registry.type_names()):
        file.report(
            (*at, "type"), f"should be one of {', '.join(types)}. The nearest is `{nearest(common.type, types)}`"
        )
        return None
    own = {key: value for key, value in values.items() if key not in common_keys}
    if not (settings := validate(file, registry.connector_type(common.type).Settings, own, at, beside=common_keys)):
        return None
    overrides = {key: getattr(common.extraction, key) for key in common.extraction.model_fields_set}
    return SourceConfig(common.type, settings, defaults.model_copy(update=overrides))


def _files_named_by(sources: dict[str, SourceConfig]) -> set[Path]:
    """Such as a `credentials_file`."""
    values = (value for source in sources.values() for _, value in source.settings)
    return {value for value in values if isinstance(value, Path) and value.is_file()}
