"""`docferry check`: tests every service, credential and rule."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.text import Text

from connectors import Context, Crawling, Notice
from docferry.app.search import SearchService
from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, out, print_prose, safe
from docferry.config import Config, load_config
from docferry.connect import connected
from docferry.errors import ServiceError, UsageError
from docferry.semantic import embedder_of
from docferry.web.auth import oidc
from docferry.wiring import open_catalog, open_queue, open_tika
from pipelines.extract.steps import convert
from pipelines.index.admin import privileges
from pipelines.index.admin.licence import enforcement
from pipelines.index.kibana import Kibana, KibanaError
from pipelines.parsers import heif
from sync.errors import describe
from sync.reconcile.survey import unused_patterns
from sync.source import SourceSpec
from sync.strategies import strategy_for
from sync.workers import WorkersUnavailable


def run(config_file: Path) -> bool:
    config = load_config(config_file)
    checks: dict[str, Callable[[], Iterator[str]]] = {
        "Search cluster": partial(_cluster, config),
        "Tika": partial(_tika, config),
        "Converters": partial(_converters, config),
        **({"Search by meaning": partial(_semantic, config)} if config.semantic else {}),
        **({"Kibana": Kibana(config.kibana, config.elasticsearch).check} if config.kibana else {}),
        **({"Workers": partial(_workers, config)} if config.workers else {}),
        **({"Sign-in": partial(oidc.check, config.serve)} if config.serve.oidc else {}),
        **({"Directory": config.directory.check} if config.directory else {}),
        **{f"Source {name}": partial(_source, config, name) for name in config.sources},
        **({"Pins": partial(_pins, config)} if config.pins else {}),
    }
    failures = 0
    for title, check in checks.items():
        out.print(title, style="bold")
        try:
            for finding in check():
                _print(("warn", "yellow") if isinstance(finding, Notice) else ("ok  ", "green"), finding)
        except Exception as error:
            _print(("FAIL", "bold red"), describe(error, KibanaError, ServiceError, UsageError))
            failures += 1
    out.print(f"\n{counted(failures, 'problem')} to fix." if failures else "\nAll set. Next: docferry sync")
    return not failures


def _cluster(config: Config) -> Iterator[str]:
    catalog = open_catalog(config)
    yield from privileges.check(catalog.cluster)
    licence = enforcement(catalog.cluster)
    yield licence.explanation if licence.is_possible else Notice(licence.explanation)
    synced = [name for name in config.sources if catalog.index(name)]
    yield f"Sources with an index: {', '.join(synced) or 'none yet'}"


def _tika(config: Config) -> Iterator[str]:
    tika = open_tika(config)
    yield from tika.check()
    settings = [source.extraction for source in config.sources.values() if source.extraction.text]
    for languages in sorted({one.ocr_language for one in settings if one.ocr != "none"}):
        has_ocr = tika.has_ocr(languages)
        yield (
            f"OCR reads {languages}" if has_ocr else Notice("Scans are not read: install tesseract-ocr where Tika runs")
        )


def _semantic(config: Config) -> Iterator[str]:
    if embedder := embedder_of(config):
        yield embedder.check()
        yield open_catalog(config).check_vectors()


def _workers(config: Config) -> Iterator[str]:
    if queue := open_queue(config):
        try:
            queue.ping()
            yield "Redis answers, and so does a worker"
        except WorkersUnavailable as error:
            yield Notice(f"{error} Until then, jobs read files by themselves")


def _converters(config: Config) -> Iterator[str]:
    rows = [*(row for source in config.sources.values() for row in source.extraction.converters), *convert.BUILT_IN]
    if missing := sorted({row.package or row.command[0] for row in rows if not shutil.which(row.command[0])}):
        yield Notice(f"Some old formats are found by name only, until you install {' '.join(missing)}")
    if not heif.is_installed():
        yield Notice(f"HEIC pictures get no thumbnail or OCR, until you install {heif.EXTRA}")
    elif not missing:
        yield "All are installed"


def _source(config: Config, name: str) -> Iterator[str]:
    source = config.sources[name]
    with connected(name, source) as connector:
        spec = SourceSpec(name, connector, source.selection)
        yield from strategy_for(spec).check(spec)
    # A crawl with no rules would download the very pages that they keep it away from.
    if (rules := source.selection.rules()).patterns and not isinstance(connector, Crawling):
        # With no rules and no permissions, to see all that a pattern could match, at the least cost.
        unfiltered = replace(source, context=Context(needs_access=False, private_paths=source.context.private_paths))
        with progress_bar(name) as progress, connected(name, unfiltered) as connector:
            unused = unused_patterns(connector, rules, progress)
        yield from (Notice(f"The `include` or `exclude` pattern {pattern} matches nothing") for pattern in unused)
        if not unused:
            yield "Every `include` and `exclude` pattern matches something"


def _pins(config: Config) -> Iterator[str]:
    catalog = open_catalog(config)
    lost = SearchService(config, lambda: catalog).pins_without_a_file()
    yield from (Notice(f"The pinned file {pin.file} is not in the index. Sync, or correct its path") for pin in lost)
    if not lost:
        yield "Every pinned file is in the index"


def _print(mark: tuple[str, str], finding: str) -> None:
    print_prose(Text.assemble("  ", mark, " ", safe(finding)), hanging=7)
