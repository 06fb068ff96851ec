"""Starts each source's jobs under `docferry serve`: on schedule, and when a watch reports a change."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import structlog
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from connectors import Connector, Watching
from docferry.app.audit import Audit
from docferry.config.watcher import ConfigWatcher
from docferry.embedding_loop import EmbeddingLoop, load_model
from docferry.migrator import Migrator
from docferry.wiring import Sources, set_up_kibana
from pipelines.index import ClusterError
from pipelines.index.schema.state_keys import ALL_SOURCES
from sync.control.pausing import controls_of
from sync.errors import SyncError, describe
from sync.progress import Stopping
from sync.request import JobRequest
from sync.runner import Runner
from sync.schedule import DEFAULT_INTERVAL, Schedule
from sync.source import Source
from sync.store.history import history
from sync.store.lease import Lease
from sync.strategies import strategy_for

log = structlog.get_logger()

STANDBY_POLL = 2.0
MIN_BACKOFF = 2.0
MAX_BACKOFF = 60.0
CHEAP_ATTEMPT = 0.01  # A watch that fails within this many seconds has made no request, and needs no backoff.
MAX_CLOCK_DRIFT = 5.0
CONTROLS_POLL = 3.0
AUDIT_EXPIRY_INTERVAL = 600.0


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.next_after(previous_fire_time or now)


class Scheduler:
    """Of several copies on one configuration, only the one with the `schedule` lease starts jobs."""

    def __init__(self, sources: Sources, watcher: ConfigWatcher) -> None:
        self._config, self._sources, self._watcher, self._stop = sources.config, sources, watcher, threading.Event()
        self._runners = {name: Runner(name, partial(self._open, name), self._stop) for name in sources.connectors}
        self._timer = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._watched = {
            name: connector
            for name, connector in sources.connectors.items()
            if isinstance(connector, Watching) and self._config.sources[name].selection.schedule.watch
        }
        self._is_leading = False
        self.threads = [thread for runner in self._runners.values() for thread in runner.threads]
        self.threads.append(threading.Thread(target=self._lead_or_stand_by, daemon=True))
        # A job that came due while a migration held the leases has left its files unread, so another follows.
        migrator = Migrator(sources, self._stop, lambda name: self._submit(name, JobRequest()))
        loops = [migrator.run, *([EmbeddingLoop(sources, self._stop).run] if sources.embedder else [])]
        self.threads += (threading.Thread(target=loop, args=(lambda: self._is_leading,), daemon=True) for loop in loops)

    def start(self) -> None:
        for name, connector in self._sources.connectors.items():
            for full, schedule in self._schedules(name, connector).items():
                self._timer.add_job(
                    self._submit, _Trigger(schedule), args=[name, JobRequest(full)], id=f"{name}:{full}"
                )
        for name, source in self._watched.items():
            threading.Thread(target=self._watch, args=(name, source), daemon=True).start()
        for loop in (self._follow_controls, self._expire_audit):
            threading.Thread(target=loop, daemon=True).start()
        threading.Thread(target=load_model, args=(self._sources,), daemon=True).start()
        self._timer.start()
        for thread in self.threads:
            thread.start()

    def stop(self) -> None:
        """Make the jobs end at their next step. Join `threads` to wait for that."""
        self._stop.set()
        if self._timer.running:
            self._timer.shutdown(wait=False)

    def sync_all(self) -> None:
        """Start an incremental job on every source."""
        for name in self._runners:
            self._submit(name, JobRequest())

    def is_alive(self) -> bool:
        return all(thread.is_alive() for thread in self.threads if thread.ident is not None)

    def _open(self, name: str) -> Source:
        """Open a source for a job, but never under replaced rules, which would bring back what new ones exclude."""
        while self._watcher.has_changed() and not self._stop.wait(0.1):
            pass
        if self._stop.is_set():
            raise Stopping
        source = self._open_as_configured(name)
        if (problem := self._watcher.problem) and (risk := strategy_for(source).risk_of_stale_settings(source)):
            raise SyncError(f"{risk} Fix the changed configuration, or restart the service: {problem}")
        return source

    def _open_as_configured(self, name: str) -> Source:
        """While ours is not the latest configuration, create no index: the source may have been removed."""
        return self._sources.open_existing(name) if self._watcher.problem else self._sources.open(name)

    def _submit(self, name: str, request: JobRequest) -> None:
        if self._is_leading:
            self._runners[name].submit(request)

    def _schedules(self, name: str, connector: Connector) -> dict[bool, Schedule]:
        """Return the schedule for full jobs under True, and that for incremental ones under False."""
        settings = self._config.sources[name].selection.schedule
        incremental = settings.incremental or getattr(connector, "usual_interval", DEFAULT_INTERVAL)
        return {False: Schedule(incremental, settings.timezone), True: Schedule(settings.full, settings.timezone)}

    def _lead_or_stand_by(self) -> None:
        warn = _without_repeats(lambda cause: log.warning("Standing by, and running no jobs", cause=cause))
        while not self._stop.is_set():
            try:
                if not (catalog := self._sources.catalog()).has_state:
                    catalog.prepare()
                with Lease(catalog.state, ALL_SOURCES, "schedule").held() as lease:
                    self._sources.start_up()
                    self._lead(lease)
                    warn("")
            except Exception as error:
                warn(describe(error))
            self._stop.wait(STANDBY_POLL)

    def _lead(self, lease: Lease) -> None:
        log.info("Running the schedule")
        self._is_leading = True
        try:
            offset = _clock_offset()
            self._catch_up()
            threading.Thread(target=self._set_up_kibana, daemon=True).start()
            while not self._stop.wait(0.5):
                lease.confirm()
                if abs(jump := _clock_offset() - offset) > MAX_CLOCK_DRIFT:
                    log.warning("The clock has jumped, so the schedule is worked out again", seconds=round(jump))
                    offset += jump
                    self._catch_up()
        finally:
            self._is_leading = False

    def _catch_up(self) -> None:
        for name, connector in self._sources.connectors.items():
            try:
                self._reschedule(name, connector)
            except ClusterError:
                raise
            except Exception as error:
                log.error("This source cannot be opened. A job tries again now", source=name, cause=describe(error))
                self._submit(name, JobRequest())

    def _reschedule(self, name: str, connector: Connector) -> None:
        """Run what came due while no copy was leading. A watched source may also have changed unnoticed."""
        source = self._open_as_configured(name)
        past, now = history(source.state, name), datetime.now(UTC)
        has_new_settings = source.load_cursor().position is None
        last = {False: past.last_completed_at, True: past.last_full_at}
        for full, schedule in sorted(self._schedules(name, connector).items(), reverse=True):
            # Counted from the last job, or every restart would begin a long interval again.
            due = schedule.next_after(moment) if (moment := last[full]) else now
            self._timer.modify_job(f"{name}:{full}", next_run_time=due if due > now else schedule.next_after(now))
            if due <= now or ((has_new_settings or name in self._watched) and not full):
                self._submit(name, JobRequest(full))

    def _follow_controls(self) -> None:
        """Start a job when an operator asks for one, and when a pause or the quiet hours end."""
        seen: dict[str, object] = dict.fromkeys(self._runners, (None, None))
        while not self._stop.wait(CONTROLS_POLL):
            with suppress(ClusterError):
                for name, controls in controls_of(self._sources.catalog().state, list(self._runners)).items():
                    must_wait = controls.reason_to_wait(name, self._config.sources[name].selection.schedule)
                    now = must_wait, controls.job_requested_at
                    if now != seen[name] and not must_wait:
                        self._submit(name, JobRequest())
                    seen[name] = now

    def _expire_audit(self) -> None:
        while not self._stop.is_set():
            try:
                Audit(self._config, self._sources.catalog).expire()
            except Exception as error:
                log.debug("Old audit records could not be deleted just now", cause=describe(error))
            self._stop.wait(AUDIT_EXPIRY_INTERVAL)

    def _set_up_kibana(self) -> None:
        """Keep trying, since Kibana is often slower to start than we are."""
        while not set_up_kibana(self._config) and not self._stop.wait(MAX_BACKOFF):
            pass

    def _watch(self, name: str, source: Watching) -> None:
        def on_failure(cause: str) -> None:
            log.warning(
                "Cannot watch this source for changes, so they wait for its scheduled jobs", source=name, cause=cause
            )
            self._submit(name, JobRequest())  # If the source itself is down, this job's failure tells the operator.

        fail, backoff = _without_repeats(on_failure), MIN_BACKOFF / 2
        while not self._stop.is_set():
            began = time.monotonic()
            try:
                for refs in source.watch(self._stop):
                    fail("")
                    self._submit(name, JobRequest(hints=frozenset(refs) if refs else None))
            except Exception as error:
                fail(describe(error))
            is_costly = CHEAP_ATTEMPT < time.monotonic() - began < MAX_BACKOFF
            self._stop.wait(backoff := min(2 * backoff, MAX_BACKOFF) if is_costly else MIN_BACKOFF)


def _clock_offset() -> float:
    """Return a number that changes only when the wall clock is set, or the machine sleeps."""
    return time.time() - time.monotonic()


def _without_repeats(warn: Callable[[str], None]) -> Callable[[str], None]:
    """Wrap a function so that it skips a text equal to the last. An empty text only resets that memory."""
    last = ""

    def call_if_new(text: str) -> None:
        nonlocal last
        if text and text != last:
            warn(text)
        last = text

    return call_if_new
