"""Composes each package's settings into one configuration."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import Field

from connectors import ConnectorSettings, Context, SignIn, registry
from connectors.ldap.settings import DirectorySettings
from connectors.registry import ConnectorType
from docferry.config.audit import AuditSettings
from docferry.config.document import ConfigFile, Location
from docferry.config.identities import Identities, Subject
from docferry.config.models import Config, SourceConfig
from docferry.config.network_path import NetworkPath
from docferry.config.secrets import secrets_folder
from docferry.config.serve import ServeSettings
from docferry.config.validate import Model, nearest, validate
from docferry.config.workers import WorkerSettings
from docferry.extras import OF_SOURCE_TYPE, require_extra
from docferry.local.home import home_path
from pipelines.embed.settings import SemanticSettings
from pipelines.extract.settings import ExtractionSettings, TikaSettings
from pipelines.index import ElasticsearchSettings
from pipelines.index.kibana import KibanaSettings
from pipelines.index.search.syntax.synonyms import Synonyms
from pipelines.index.search.tuning import Pin
from pipelines.index.settings import IndexName
from pipelines.settings import Settings
from sync.custom import settings as custom
from sync.schedule import ScheduleSettings
from sync.settings import BrakeSettings, Principals, SourceSettings

if TYPE_CHECKING:
    from connectors.ldap.directory import LdapDirectory


class _Sections(Settings, frozen=True):
    elasticsearch: ElasticsearchSettings = ElasticsearchSettings()
    tika: TikaSettings | None = None
    extraction: ExtractionSettings = ExtractionSettings()
    kibana: KibanaSettings | None = None
    serve: ServeSettings = ServeSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    brake: BrakeSettings = BrakeSettings()
    identities: dict[Subject, Principals] = Field(default_factory=dict)
    directory: DirectorySettings | None = None
    workers: WorkerSettings | None = None
    audit: AuditSettings | None = None
    semantic: SemanticSettings | None = None
    synonyms: Synonyms = ()
    pins: tuple[Pin, ...] = ()
    sources: dict[IndexName, dict[str, Any]] = Field(default_factory=dict)


class _AnySource(SourceSettings, frozen=True):
    """The settings that a source of any type takes."""

    type: str
    extraction: ExtractionSettings = ExtractionSettings()
    weight: Annotated[float, Field(ge=0.01, le=100)] = 1
    network_path: NetworkPath | None = None


def load_config(path: Path, *, with_sources: bool = True) -> Config:
    """Read and validate a configuration. With `with_sources` false, the sources' secrets need not be available."""
    file = ConfigFile(path, skips=lambda location: not with_sources and location == ("sources",))
    return _load(file, needs_sources=with_sources)


def load_part(path: Path, skips: Callable[[Location], bool]) -> Config:
    """Read a configuration without the keys that `skips` picks."""
    return _load(ConfigFile(path, skips), needs_sources=False)


def names_a_file(kind: ConnectorType, setting: str) -> bool:
    """Whether a connector's setting takes the path of a file."""
    return Path in get_args(kind.Settings.model_fields[setting].annotation)


def _load(file: ConfigFile, *, needs_sources: bool) -> Config:
    sections = validate(file, _Sections, file.read(), at=())
    sources = {}
    if sections:
        for name, values in sections.sources.items():
            if source := _source(file, name, values, sections):
                sources[name] = source
        if needs_sources and not sections.sources:
            file.report(("sources",), "should name at least one source, as `docferry init` shows")
        _report_clashes(file, sections.serve, sources)
        for number, pin in enumerate(sections.pins if needs_sources else ()):
            if (pinned := pin.location.source) and pinned not in sections.sources:
                file.report(("pins", number, "file"), f"names the source {pinned}, which is not under `sources`")
        for name, login in ((name, getattr(sections, name)) for name in ("elasticsearch", "kibana", "directory")):
            if login and login.ca_certs and not login.ca_certs.exists():
                file.report((name, "ca_certs"), f"names {login.ca_certs}, which does not exist")
    file.raise_problems()
    assert sections is not None

    identities = Identities(sections.identities)
    people, given_to_groups = identities.people(), identities.given_to_groups()
    named = _files_named_by(sources)
    other_files = frozenset({secrets_folder(file.path), *file.secret_files, *named})
    secrets = {file.path, home_path(), secrets_folder(file.path), *file.secret_files, *filter(Path.is_file, named)}
    directory = _open_directory(sections.directory) if sections.directory else None
    for name, source in sources.items():
        context = replace(
            source.context,
            people=people,
            given_to_groups=given_to_groups,
            domain_sid=directory.domain_sid if directory else None,
            private_paths=frozenset(secrets),
        )
        sources[name] = replace(source, context=context)
    plain = {
        name: getattr(sections, name)
        for name in ("elasticsearch", "tika", "extraction", "kibana", "serve", "workers", "audit", "synonyms", "pins")
    }
    semantic = sections.semantic and _with_model_folder(file, sections.semantic)
    return Config(
        **plain, semantic=semantic, identities=identities, directory=directory, sources=sources, other_files=other_files
    )


def _open_directory(settings: DirectorySettings) -> "LdapDirectory":
    require_extra("directory", "`directory`")
    from connectors.ldap.directory import LdapDirectory

    return LdapDirectory(settings)


def _with_model_folder(file: ConfigFile, semantic: SemanticSettings) -> SemanticSettings:
    """Make `model` an absolute path if it names a folder, which a name on the hub never is."""
    folder = file.resolve(Path(semantic.model))
    is_a_folder = not semantic.url and (semantic.model.startswith((".", "~")) or os.path.isdir(folder))
    return semantic.model_copy(update={"model": str(folder)}) if is_a_folder else semantic


def _source(file: ConfigFile, name: str, values: dict[str, Any], defaults: _Sections) -> SourceConfig | None:
    at, common_keys = ("sources", name), _AnySource.model_fields
    if file.was_written((*at, "readers")) and "readers" not in values:
        file.report((*at, "readers"), "has no value. Write [] for nobody, or remove it to use the source's permissions")
    if not (common := validate(file, _AnySource, {key: values[key] for key in common_keys if key in values}, at)):
        return None
    if common.type not in (types := sorted([*registry.type_names(), custom.TYPE])):
        file.report(
            (*at, "type"), f"should be one of {', '.join(types)}. The nearest is `{nearest(common.type, types)}`"
        )
        return None
    own = {key: value for key, value in values.items() if key not in common_keys}
    model: type[ConnectorSettings] = custom.CustomSettings
    if common.type == custom.TYPE:
        for key in values.keys() & {"include", "exclude", "schedule", "brake", "max_outage", "network_path"}:
            file.report((*at, key), "has no effect on a custom source, which holds whatever is pushed to it")
    else:
        if extra := OF_SOURCE_TYPE.get(common.type):
            require_extra(extra, f"The source {name}")
        kind = registry.connector_type(common.type)
        model = kind.Settings
        if model.needs_readers and not file.was_written((*at, "readers")):
            file.report((*at, "readers"), 'is missing. It says who finds the files, such as ["domain:example.com"]')
        if isinstance(kind, SignIn) and kind.secret_setting not in own:
            own |= _stored_secret(file, name, kind, kind.secret_setting)
    if not (settings := validate(file, model, own, at, other_keys=common_keys)):
        return None
    rules = common.rules()
    context = Context(
        needs_access=common.readers is None,
        skips_folder=lambda path, alias=None: not rules.admit(path, True, alias),
        skips_file=lambda path: rules.excluded_by(path) is not None,
        excludes_file=rules.excludes_file,
    )
    selection = common.model_copy(
        update={name: _with_overrides(getattr(defaults, name), getattr(common, name)) for name in ("brake", "schedule")}
    )
    extraction = _with_overrides(defaults.extraction, common.extraction)
    return SourceConfig(
        common.type,
        settings,
        context,
        selection,
        extraction,
        common.weight,
        common.network_path or settings.network_path(),
    )


def _report_clashes(file: ConfigFile, serve: ServeSettings, sources: dict[str, SourceConfig]) -> None:
    """Report the tokens, and the custom sources' old ids, that are already in use."""
    if serve.metrics_token and serve.metrics_token == serve.token:
        file.report(("serve", "metrics_token"), "should differ from `serve.token`, which opens every file")
    tokens, ids = [serve.token, serve.metrics_token], list(sources)
    for name, source in sources.items():
        if isinstance(settings := source.settings, custom.CustomSettings):
            if settings.token in tokens:
                problem = "should differ from `serve.token`, `serve.metrics_token` and every other source's"
                file.report(("sources", name, "token"), problem)
            if settings.old_id in ids and settings.old_id != name:
                file.report(("sources", name, "old_id"), "is the name or the old id of another source")
            tokens.append(settings.token)
            ids += [settings.old_id] if settings.old_id else []


def _with_overrides(defaults: Model, own: Model) -> Model:
    """The defaults, with the values that `own` sets explicitly in their place."""
    return defaults.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})


def _stored_secret(file: ConfigFile, name: str, kind: ConnectorType, setting: str) -> dict[str, Any]:
    """The secret that `docferry auth` stored for a source, as settings to add to it."""
    path = secrets_folder(file.path) / name
    try:
        secret = path.read_text("utf-8").strip()
    except FileNotFoundError:
        return {}
    except OSError as error:
        file.report(("sources", name), f"has its secret in {path}, which this user cannot read ({error.strerror})")
        return {}
    return {setting: path if names_a_file(kind, setting) else secret}


def _files_named_by(sources: dict[str, SourceConfig]) -> set[Path]:
    """The files that sources' settings name, such as a `credentials_file`, whether or not they exist."""
    values = (value for source in sources.values() for _, value in source.settings)
    return {value for value in values if isinstance(value, Path) and not os.path.isdir(value)}
