"""Runs the sources' embedding stages in the background of `docferry serve`."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from docferry.wiring import Sources
from pipelines.embed.errors import ModelError
from sync.errors import AlreadyRunning, describe
from sync.progress import StoppableProgress, Stopping
from sync.report import Report
from sync.store.lease import is_held

log = structlog.get_logger()

POLL_INTERVAL = 3.0
MAX_BACKOFF = 60.0


class EmbeddingLoop:
    """Gives each source a round in turn. It asks the indexes what is due, and so notices jobs, pushes and retries."""

    def __init__(self, sources: Sources, stop: threading.Event) -> None:
        self._sources, self._stop = sources, stop
        self._backoffs = dict.fromkeys(sources.connectors, POLL_INTERVAL)
        self._next_tries = dict.fromkeys(sources.connectors, 0.0)
        self._errors: dict[str, str] = {}

    def run(self, is_leading: Callable[[], bool]) -> None:
        """Run until the service stops, but embed only while this copy of it leads."""
        with suppress(Stopping):
            while not self._stop.wait(POLL_INTERVAL):
                while is_leading() and sum(self._try(name) for name in self._sources.connectors) > 0:
                    pass

    def _try(self, name: str) -> int:
        """Return how many files were done."""
        if self._stop.is_set():
            return 0
        report = Report(source=name)
        try:
            with suppress(AlreadyRunning):
                self._embed(report)
        except Exception as error:
            if self._errors.get(name) != (cause := describe(error)):
                log.error("Embedding has stopped, and will be tried again", source=name, cause=cause)
            self._errors[name], self._backoffs[name] = cause, min(2 * self._backoffs[name], MAX_BACKOFF)
            self._next_tries[name] = time.monotonic() + self._backoffs[name]
        if report.embedded:
            log.info("Embedded files", source=name, **report.embedded)
            self._errors.pop(name, None)
            self._backoffs[name] = POLL_INTERVAL
        return report.embedded.total()

    def _embed(self, report: Report) -> None:
        if not ((stage := self._sources.embedding_stage(name := report.source)) and stage.has_work()):
            return
        stage.restore(report, progress := StoppableProgress(self._stop))
        # Reading comes first, and should have the processors to itself.
        if time.monotonic() >= self._next_tries[name] and not is_held(stage.catalog.state, name, "fill"):
            stage.run(report, progress, max_rounds=1, wait=False)


def load_model(sources: Sources) -> None:
    """Spare the first person who searches the wait for a local model."""
    semantic = sources.config.semantic
    if sources.embedder and semantic and not semantic.url:
        try:
            sources.embedder.check()
        except ModelError as error:
            log.warning("Searches go by words alone until the model can be loaded", cause=str(error))
