"""Runs one source's jobs on request, in the background."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace

import structlog

from sync.errors import AlreadyRunning, SyncError, describe
from sync.fill.stall import current_stall
from sync.job import job
from sync.progress import StoppableProgress, Stopping
from sync.report import Report
from sync.request import JobRequest
from sync.source import Source
from sync.strategies import strategy_for

log = structlog.get_logger()

LEASE_RETRY_INTERVAL = 3.0
MAX_HINTS = 10_000


class Runner:
    """Runs jobs in two threads, so that one can reconcile while the other fills. Waiting requests are merged."""

    def __init__(self, name: str, open_source: Callable[[], Source], stop: threading.Event) -> None:
        """The source is opened for each job, since its index can be rebuilt or dropped in between."""
        self._name, self._open_source, self._stop = name, open_source, stop
        self._progress = StoppableProgress(stop)
        self._fill_error: str | None = None
        self._reconcile_error: str | None = None
        self._queued: JobRequest | None = None
        self._submitted, self._more_to_fill = threading.Event(), threading.Event()
        self._queueing, self._reconciling, self._filling = threading.Lock(), threading.Lock(), threading.Lock()
        self.threads = [threading.Thread(target=self._work, daemon=True) for _ in range(2)]

    def submit(self, request: JobRequest) -> None:
        self._enqueue(request)
        self._submitted.set()

    def _enqueue(self, request: JobRequest) -> None:
        with self._queueing:
            self._queued = _merged(self._queued, request) if self._queued else request

    def _work(self) -> None:
        structlog.contextvars.bind_contextvars(source=self._name)
        while not self._stop.is_set():
            try:
                with ExitStack() as turn:
                    turn.enter_context(self._reconciling)
                    if self._submitted.wait(0.2) and not self._stop.is_set():
                        self._submitted.clear()
                        self._run(self._open_source(), end_turn=turn.close)
            except Stopping:
                return
            except Exception as error:
                log.error("A job could not be started", cause=describe(error))

    def _run(self, source: Source, end_turn: Callable[[], None]) -> None:
        must_wait = False
        with job(source.name, source.state) as report:
            try:
                self._reconcile(source, report)
            except AlreadyRunning:
                must_wait = True
                raise
            except Exception as error:
                self._reconcile_error = describe(error)
                raise SyncError(self._reconcile_error) from error
            self._reconcile_error = None
            end_turn()
            self._fill(source, report)
            if self._reconcile_error:  # A later job has failed. Ours ends after it, and must not hide that.
                raise SyncError(self._reconcile_error)
        if must_wait:
            self._stop.wait(LEASE_RETRY_INTERVAL)
            self.submit(JobRequest())
        else:
            _log_report(report)

    def _reconcile(self, source: Source, report: Report) -> None:
        with self._queueing:
            request, self._queued = self._queued or JobRequest(), None
        try:
            strategy_for(source).reconcile(source, replace(request, is_from_service=True), report, self._progress)
        except BaseException:
            self._enqueue(JobRequest(full=request.full))  # So that the next job is still a full one.
            raise

    def _fill(self, source: Source, report: Report) -> None:
        """Fill, unless another thread or process is. That fill reads our files too, so its error counts as ours."""
        self._more_to_fill.set()
        while self._more_to_fill.is_set() and self._filling.acquire(blocking=False):
            try:
                self._more_to_fill.clear()
                with suppress(AlreadyRunning):
                    strategy_for(source).fill(source, report, self._progress)
                self._fill_error = None
            except Exception as error:
                self._fill_error = describe(error)
                break
            finally:
                self._filling.release()
        if problem := current_stall(source.state, source.name) or self._fill_error:
            raise SyncError(problem)


def _merged(a: JobRequest, b: JobRequest) -> JobRequest:
    hints = a.hints | b.hints if a.hints and b.hints else None
    return JobRequest(full=a.full or b.full, hints=hints if hints and len(hints) <= MAX_HINTS else None)


def _log_report(report: Report) -> None:
    counts = {name: count for name, count in (*report.files.items(), ("read", report.read.total())) if count}
    if report.error:
        log.error("A job did not complete", kind=report.kind, cause=report.error, **counts)
    else:
        (log.info if counts or report.kind == "full" else log.debug)(
            "A job completed", kind=report.kind, seconds=report.seconds, **counts
        )
