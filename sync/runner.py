"""Runs one source's jobs as they are asked for, in the background."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace

import structlog

from sync.errors import AlreadyRunning, SyncError, describe
from sync.fill.run import fill, stall
from sync.job import job
from sync.progress import Progress
from sync.reconcile.run import JobRequest, reconcile
from sync.report import Report
from sync.source import Source

log = structlog.get_logger()

WAIT_FOR_ANOTHER_PROCESS = 3.0
MAX_HINTS = 10_000


class Stopping(BaseException):
    """Ends a job because its service is stopping. It is no failure of the source."""


class _Stoppable(Progress):
    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop

    def advance(self, steps: int = 1) -> None:
        if self._stop.is_set():
            raise Stopping


class Runner:
    """Two threads take turns, so that one can fill while the other reconciles. Requests that wait are merged."""

    def __init__(self, name: str, open_source: Callable[[], Source], stop: threading.Event) -> None:
        """The source is opened for each job, since its index can be rebuilt or dropped in between."""
        self._name, self._open_source, self._stop = name, open_source, stop
        self._progress = _Stoppable(stop)
        self._fill_error: str | None = None
        self._reconcile_error: str | None = None
        self._owed: JobRequest | None = None
        self._asked, self._more_to_fill = threading.Event(), threading.Event()
        self._owing, self._reconciling, self._filling = threading.Lock(), threading.Lock(), threading.Lock()
        self.threads = [threading.Thread(target=self._work, daemon=True) for _ in range(2)]

    def ask(self, request: JobRequest) -> None:
        self._owe(request)
        self._asked.set()

    def _owe(self, request: JobRequest) -> None:
        with self._owing:
            self._owed = _merged(self._owed, request) if self._owed else request

    def _work(self) -> None:
        structlog.contextvars.bind_contextvars(source=self._name)
        while not self._stop.is_set():
            try:
                with ExitStack() as turn:
                    turn.enter_context(self._reconciling)
                    if self._asked.wait(0.2) and not self._stop.is_set():
                        self._asked.clear()
                        self._run(self._open_source(), end_turn=turn.close)
            except Stopping:
                return
            except Exception as error:
                log.error("A job could not begin", cause=describe(error))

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
            if self._reconcile_error:  # A later job's. Ours ends after it, and must not make the source look well.
                raise SyncError(self._reconcile_error)
        if must_wait:
            self._stop.wait(WAIT_FOR_ANOTHER_PROCESS)
            self.ask(JobRequest())
        else:
            _tell(report)

    def _reconcile(self, source: Source, report: Report) -> None:
        with self._owing:
            request, self._owed = self._owed or JobRequest(), None
        try:
            reconcile(source, replace(request, is_from_service=True), report, self._progress)
        except BaseException:
            self._owe(JobRequest(full=request.full))  # For whenever the next job is asked for.
            raise

    def _fill(self, source: Source, report: Report) -> None:
        """Another thread or process that is filling takes our files too. How that fares is then our outcome."""
        self._more_to_fill.set()
        while self._more_to_fill.is_set() and self._filling.acquire(blocking=False):
            try:
                self._more_to_fill.clear()
                with suppress(AlreadyRunning):
                    fill(source, report, self._progress)
                self._fill_error = None
            except Exception as error:
                self._fill_error = describe(error)
                break
            finally:
                self._filling.release()
        if problem := stall(source.state, source.name) or self._fill_error:
            raise SyncError(problem)


def _merged(a: JobRequest, b: JobRequest) -> JobRequest:
    hints = a.hints | b.hints if a.hints and b.hints else None
    return JobRequest(full=a.full or b.full, hints=hints if hints and len(hints) <= MAX_HINTS else None)


def _tell(report: Report) -> None:
    counts = {name: count for name, count in (*report.files.items(), ("read", report.read.total())) if count}
    if report.error:
        log.error("A job did not complete", kind=report.kind, cause=report.error, **counts)
    else:
        (log.info if counts or report.kind == "full" else log.debug)(
            "A job completed", kind=report.kind, seconds=report.seconds, **counts
        )
