"""Keeps two processes from doing the same part of a job on one source."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from pipelines.index import ClusterError
from pipelines.index.cluster import Json
from pipelines.index.store.state import Conflict, Record, State
from sync.errors import AlreadyRunning, JobEnded, SyncError

TERM = 60.0
RENEW_INTERVAL = 15.0

_held_here: dict[str, "Lease"] = {}


class Lease:
    def __init__(self, state: State, source: str, part: str, idle_seconds: Callable[[], int] = lambda: 0) -> None:
        """Each renewal stores `idle_seconds`, by which other processes can tell that the holder is stuck."""
        self._state, self._idle_seconds = state, idle_seconds
        self._record = _read_within_term(state, f"{part}-lease:{source}")
        self.token = uuid.uuid4().hex
        self._holder = _this_process() | {"token": self.token}
        self._renewing = threading.Lock()
        self._is_lost = False

        earlier = self._record.value
        self.taken_over = bool(earlier)
        """The last holder never released it, so one of its writes may still be on the way."""
        if earlier and _still_holds(earlier):
            raise AlreadyRunning(
                f"Process {earlier['pid']} on {earlier['host']} is already running the {part}. "
                "Wait for it to finish, or stop it."
            )
        try:
            self._renew()
        except Conflict:
            raise AlreadyRunning(
                f"Another process has just begun this source's {part}. Wait for it to finish."
            ) from None

        _held_here[self.token] = self

    @contextmanager
    def held(self) -> Iterator["Lease"]:
        done = threading.Event()
        heartbeat = threading.Thread(target=self._beat, args=(done,), daemon=True)
        heartbeat.start()
        try:
            yield self
        finally:
            done.set()
            heartbeat.join()
            _held_here.pop(self.token, None)
            with suppress(Conflict, ClusterError):  # Then it expires, or the next job sees that we have gone.
                self._write({})

    def is_good(self) -> bool:
        """By two clocks, since the monotonic one stands still while a machine sleeps, and the other can be set back."""
        if self._is_lost or time.monotonic() >= self._monotonic_expiry:
            return False
        if time.time() >= self._expiry:  # After a sleep or a jump, only the cluster knows if it is still ours.
            self._try_to_renew()
        return time.time() < self._expiry

    def confirm(self) -> None:
        """Call before each write."""
        if not self.is_good():
            raise SyncError("This job lost its lease on the source, and has stopped writing. Run again.")

    def abandon(self) -> None:
        """Let it run out at once. Unlike a release, that tells the next holder that a write may be on the way."""
        self._is_lost = True
        with suppress(Conflict, ClusterError):
            self._write(self._holder | {"expires": 0})

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(RENEW_INTERVAL) and not self._is_lost:
            self._try_to_renew()

    def _try_to_renew(self) -> None:
        try:
            with self._renewing, suppress(ClusterError):
                self._renew()
        except Conflict:
            self._is_lost = True

    def _renew(self) -> None:
        expiry, monotonic_expiry = time.time() + TERM, time.monotonic() + TERM
        self._record = self._write(self._holder | {"expires": expiry, "idle_seconds": self._idle_seconds()})
        self._expiry, self._monotonic_expiry = expiry, monotonic_expiry

    def _write(self, value: Json) -> Record:
        """A record that has changed may still be ours, as after a renewal that landed but whose answer was lost."""
        record = self._record
        while True:
            try:
                return self._state.replace(record, value)
            except Conflict:
                holder = (record := self._state.get(record.key)).value or {}
                if holder.get("token") != self.token or not holder["expires"]:
                    raise


class BorrowedLease:
    """Another process's lease, under which we write for as long as it holds it."""

    def __init__(self, state: State, source: str, part: str, token: str) -> None:
        self._state, self._key, self._token = state, f"{part}-lease:{source}", token

    def is_good(self) -> bool:
        holder = self._state.get(self._key).value or {}
        return holder.get("token") == self._token and holder["expires"] > time.time()

    def confirm(self) -> None:
        if not self.is_good():
            raise JobEnded("The job that handed out these files has ended, or uses another cluster.")


def abandon_all() -> list[threading.Thread]:
    """For a process that must end now. Returns the threads that tell the cluster."""
    threads = [threading.Thread(target=lease.abandon, daemon=True) for lease in list(_held_here.values())]
    for thread in threads:
        thread.start()
    return threads


def is_held(state: State, source: str, part: str) -> bool:
    holder = _read_within_term(state, f"{part}-lease:{source}").value
    return _still_holds(holder) if holder else False


def idle_seconds(state: State, source: str, part: str) -> int:
    """For how long the holder had made no progress when it last renewed its lease. 0 if nobody holds it."""
    holder = state.get(f"{part}-lease:{source}").value
    return holder.get("idle_seconds", 0) if holder and _still_holds(holder) else 0


def activity(state: State, source: str) -> str | None:
    """What is being done to a source just now, or was when its process died."""
    for part in ("reconcile", "fill", "rebuild"):
        if holder := state.get(f"{part}-lease:{source}").value:
            who = f"Process {holder['pid']} on {holder['host']}"
            return f"{who} is running its {part}." if _still_holds(holder) else f"{who} died during its {part}."
    return None


def _read_within_term(state: State, key: str) -> Record:
    """Cut short a lease that a clock which was ahead made too long. If its holder is alive, it renews it as usual."""
    record = state.get(key)
    if record.value and record.value["expires"] > time.time() + 2 * TERM:
        with suppress(Conflict):
            return state.replace(record, record.value | {"expires": time.time() + TERM})
    return record


def _this_process() -> Json:
    # Containers can share a host's name and still not see each other's processes.
    namespace = os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns/pid") else None
    return {"host": socket.gethostname(), "namespace": namespace, "pid": os.getpid()}


def _still_holds(holder: Json) -> bool:
    if holder["expires"] <= time.time():
        return False
    here = _this_process()
    if (holder["host"], holder["namespace"]) != (here["host"], here["namespace"]):
        return True
    if holder["pid"] == here["pid"]:  # One that we could not release, or a restarted container's, has our own id.
        return holder["token"] in _held_here
    try:
        return psutil.Process(holder["pid"]).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
