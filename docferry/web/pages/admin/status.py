"""The operator's status page."""

from enum import IntEnum
from typing import NamedTuple

import structlog
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from connectors.naming import some_of
from docferry.app.admin.status import SourceStatus, status_of, unconfigured_sources
from docferry.app.directories import COMPANY
from docferry.web.finder import Finder
from docferry.wiring import Sources
from sync.control import retrying
from sync.control.pausing import request_job

log = structlog.get_logger()

FILES_SHOWN = 100


class Level(IntEnum):
    """How much attention something needs, most first. Each name is a class in the style sheet."""

    BAD, WARN, BUSY, GOOD = range(4)


class Health(NamedTuple):
    level: Level
    words: str


def add_routes(admin: Blueprint, sources: Sources, finder: Finder) -> None:
    @admin.get("/status")
    def status() -> ResponseReturnValue:
        config, catalog = sources.config, sources.interactive_catalog()
        statuses = [status_of(config, catalog, name, FILES_SHOWN) for name in config.sources]
        failures = finder.service.resolver.directories.failures()
        health = {one.source: health_of(one, directory_is_down=one.source in failures) for one in statuses}
        return render_template(
            "admin/status.html",
            sources=sorted(statuses, key=lambda one: health[one.source].level),
            health=health,
            overall=overall_health(health, sum(one.files for one in statuses)),
            directory_failures=failures,
            directory_failure=failures.get(COMPANY),
            config=config,
            unconfigured=unconfigured_sources(config, catalog),
        )

    @admin.post("/status/retry")
    def retry() -> ResponseReturnValue:
        catalog, name = sources.catalog(), request.form.get("source", "")
        if not (name in sources.config.sources and (index := catalog.index(name))):
            abort(404, "There is no such source.")
        log.info("Failed files will be tried again", source=name, files=retrying.retry(name, index), by=str(g.user))
        request_job(catalog.state, name)
        return redirect(url_for(".status"), 303)


def health_of(source: SourceStatus, *, directory_is_down: bool) -> Health:
    conditions = {
        Health(Level.BAD, "Hidden from people"): source.out_of_date,
        Health(Level.BAD, "Deletions held"): source.held,
        Health(Level.BAD, "Stalled"): source.stalled,
        Health(Level.BAD, "Stopped"): source.jobs and source.jobs[0].error,
        Health(Level.BAD, "Directory down"): directory_is_down,
        Health(Level.WARN, "Paused"): source.paused,
        Health(Level.BUSY, "Syncing"): source.activity or source.statuses.get("pending"),
        Health(Level.BUSY, "Not synced yet"): source.stale_seconds is None,
        Health(Level.WARN, "Embedding stopped"): source.embedding and source.embedding.error,
        Health(Level.BUSY, "Embedding"): source.embedding and source.embedding.statuses.get("pending"),
        Health(Level.WARN, "No files"): not source.files,
        Health(Level.WARN, "Synced, with warnings"): source.warnings,
    }
    return next(filter(conditions.get, conditions), Health(Level.GOOD, "Synced"))


def overall_health(health: dict[str, Health], files: int) -> Health:
    """Sum up all sources in one line."""
    level = min((one.level for one in health.values()), default=Level.GOOD)
    names = [name for name, one in health.items() if one.level == level]
    which, is_one = some_of(names), len(names) == 1
    words = {
        Level.BAD: f"{which} {'needs' if is_one else 'need'} attention",
        Level.WARN: f"Search works, but {which} {'has' if is_one else 'have'} a warning",
        Level.BUSY: f"Search works, and {which} {'is' if is_one else 'are'} not up to date yet",
        Level.GOOD: f"All is well: {files:,} {'file is' if files == 1 else 'files are'} in the index",
    }
    return Health(level, words[level])
