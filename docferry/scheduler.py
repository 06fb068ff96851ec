"""Asks for each source's jobs: by its schedule, and when it says that it has changed."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import structlog
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from connectors import Connector, Watching
from docferry.config.watcher import ConfigWatcher
from docferry.wiring import Sources, set_up_kibana
from pipelines.index import ClusterError
from sync.custom.store import CustomStore
from sync.errors import SyncError, describe
from sync.reconcile.applied_rules import AppliedRules
from sync.reconcile.run import JobRequest
from sync.report import history
from sync.runner import Runner, Stopping
from sync.schedule import DEFAULT_INTERVAL, Schedule
from sync.source import Source
from sync.store.cursor import Cursor
from sync.store.lease import Lease

log = structlog.get_logger()

STANDBY_POLL = 2.0
MIN_BACKOFF = 2.0
MAX_BACKOFF = 60.0
CHEAP_ATTEMPT = 0.01  # Seconds. As when a folder is missing, which takes no request to find out.
MAX_CLOCK_DRIFT = 5.0
RENEW_READERS_EVERY = 60.0


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, timetable: Schedule) -> None:
        self._timetable = timetable

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._timetable.next_after(previous_fire_time or now)


class Scheduler:
    """Of several copies on one configuration only the one that leads asks for jobs. The others stand by."""

    def __init__(self, sources: Sources, watcher: ConfigWatcher) -> None:
        self._config, self._sources, self._watcher, self._stop = sources.config, sources, watcher, threading.Event()
        self._runners = {name: Runner(name, partial(self._open, name), self._stop) for name in sources.connectors}
        self._clock = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._watched = {
            name: connector
            for name, connector in sources.connectors.items()
            if isinstance(connector, Watching) and self._config.sources[name].selection.schedule.watch
        }
        self._is_leading = False
        self.threads = [thread for runner in self._runners.values() for thread in runner.threads]
        self.threads.append(threading.Thread(target=self._lead_or_stand_by, daemon=True))

    def start(self) -> None:
        for name, connector in self._sources.connectors.items():
            for full, timetable in self._timetables(name, connector).items():
                self._clock.add_job(self._ask, _Trigger(timetable), args=[name, JobRequest(full)], id=f"{name}:{full}")
        for name, source in self._watched.items():
            threading.Thread(target=self._watch, args=(name, source), daemon=True).start()
        self._clock.start()
        for thread in self.threads:
            thread.start()

    def stop(self) -> None:
        """Jobs end at their next step. Join `threads` to wait for that."""
        self._stop.set()
        if self._clock.running:
            self._clock.shutdown(wait=False)

    def ask_all(self) -> None:
        """Start an incremental job on every source."""
        for name in self._runners:
            self._ask(name, JobRequest())

    def is_alive(self) -> bool:
        return all(thread.is_alive() for thread in self.threads if thread.ident is not None)

    def _open(self, name: str) -> Source:
        """Never under rules that have been replaced: such a job would bring back what the new ones exclude."""
        while self._watcher.has_changed() and not self._stop.wait(0.1):
            pass
        if self._stop.is_set():
            raise Stopping
        source = self._sources.open(name)
        if self._watcher.problem and AppliedRules(source, source.state).were_replaced:
            raise SyncError(
                "Another process has applied newer rules to this source, and this one cannot load them. "
                f"Mend that, or restart it: {self._watcher.problem}"
            )
        return source

    def _ask(self, name: str, request: JobRequest) -> None:
        if self._is_leading:
            self._runners[name].ask(request)

    def _timetables(self, name: str, connector: Connector) -> dict[bool, Schedule]:
        """By whether the job is a full one."""
        schedule = self._config.sources[name].selection.schedule
        incremental = schedule.incremental or getattr(connector, "usual_interval", DEFAULT_INTERVAL)
        return {False: Schedule(incremental, schedule.timezone), True: Schedule(schedule.full, schedule.timezone)}

    def _lead_or_stand_by(self) -> None:
        say = _without_repeats(lambda cause: log.warning("Standing by", cause=cause))
        while not self._stop.is_set():
            try:
                if not (catalog := self._sources.catalog()).has_state:
                    catalog.prepare()
                with Lease(catalog.state, "*", "schedule").held() as lease:
                    self._sources.start_up()
                    self._lead(lease)
                    say("")
            except Exception as error:
                say(describe(error))
            self._stop.wait(STANDBY_POLL)

    def _lead(self, lease: Lease) -> None:
        log.info("Running the schedule")
        self._is_leading = True
        try:
            offset = _clock_offset()
            self._catch_up()
            for inbox in self._sources.inboxes.values():
                threading.Thread(target=self._renew_readers, args=(inbox, lease), daemon=True).start()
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
                log.error("Missed jobs could not be worked out", source=name, cause=describe(error))
                self._ask(name, JobRequest())

    def _reschedule(self, name: str, connector: Connector) -> None:
        """Run what came due while nobody led. A source that is watched may have changed unheard."""
        source = self._sources.open(name)
        past, now = history(source.state, name), datetime.now(UTC)
        has_new_settings = Cursor(source, source.index, source.state).position is None
        last = {False: past.last_completed_at, True: past.last_full_at}
        for full, timetable in sorted(self._timetables(name, connector).items(), reverse=True):
            # From the last job, or every restart would begin a long interval again.
            due = timetable.next_after(moment) if (moment := last[full]) else now
            self._clock.modify_job(f"{name}:{full}", next_run_time=due if due > now else timetable.next_after(now))
            if due <= now or ((has_new_settings or name in self._watched) and not full):
                self._ask(name, JobRequest(full))

    def _renew_readers(self, inbox: CustomStore, lease: Lease) -> None:
        say = _without_repeats(
            lambda cause: log.warning("Its readers are not yet renewed", source=inbox.name, cause=cause)
        )
        pause = 0.0
        # Again and again, since a push that began under an earlier configuration can land at any time.
        while not self._stop.wait(pause) and lease.is_good():
            try:
                pause = STANDBY_POLL
                if not (self._watcher.has_changed() or self._watcher.problem):  # Or ours may be old `readers`.
                    inbox.renew_readers()
                    pause = RENEW_READERS_EVERY
            except Exception as error:
                say(describe(error))

    def _set_up_kibana(self) -> None:
        """It is often slower to start than we are."""
        while not set_up_kibana(self._config) and not self._stop.wait(MAX_BACKOFF):
            pass

    def _watch(self, name: str, source: Watching) -> None:
        def on_failure(cause: str) -> None:
            log.warning("Only the schedule covers this source", source=name, cause=cause)
            self._ask(name, JobRequest())  # If the source itself is down, this job's failure tells the operator.

        fail, backoff = _without_repeats(on_failure), MIN_BACKOFF / 2
        while not self._stop.is_set():
            began = time.monotonic()
            try:
                for refs in source.watch(self._stop):
                    fail("")
                    self._ask(name, JobRequest(hints=frozenset(refs) if refs else None))
            except Exception as error:
                fail(describe(error))
            is_costly = CHEAP_ATTEMPT < time.monotonic() - began < MAX_BACKOFF
            self._stop.wait(backoff := min(2 * backoff, MAX_BACKOFF) if is_costly else MIN_BACKOFF)


def _clock_offset() -> float:
    """It changes only when the wall clock is set, or the machine sleeps."""
    return time.time() - time.monotonic()


def _without_repeats(say: Callable[[str], None]) -> Callable[[str], None]:
    """An empty text says nothing, but lets the last one be said again."""
    last = ""

    def say_if_new(text: str) -> None:
        nonlocal last
        if text and text != last:
            say(text)
        last = text

    return say_if_new
