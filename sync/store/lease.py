"""Leases, which keep two processes from running the same stage of a job on one source."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

import psutil
import structlog
from pydantic import BaseModel

from pipelines.index import ClusterError
from pipelines.index.schema.state_keys import LeaseName, lease_key
from pipelines.index.store.state import Conflict, Record, State
from sync.errors import AlreadyRunning, JobEnded, SyncError
from sync.progress import Progress

log = structlog.get_logger()

TERM = 60.0
RENEW_INTERVAL = 15.0
WAIT_TIMEOUT = 600
"""How many seconds a command waits for a lease that another process holds."""
POLL_INTERVAL = 0.25
ACTIVITIES: dict[LeaseName, str] = {
    "reconcile": "updating names and readers",
    "fill": "reading files",
    "embed": "embedding text",
    "rebuild": "copying the index",
    "schedule": "running the schedule",
}

_held_here: dict[str, "Lease"] = {}


class _Holder(BaseModel, frozen=True):
    """The record of a lease that has not been released."""

    host: str = ""
    namespace: str | None = None
    pid: int = 0
    token: str = ""
    expires: float = 0
    idle_seconds: int = 0

    @classmethod
    def this_process(cls) -> Self:
        # Containers can share a host's name and still not see each other's processes.
        namespace = os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns/pid") else None
        return cls(host=socket.gethostname(), namespace=namespace, pid=os.getpid(), token=uuid.uuid4().hex)

    def __str__(self) -> str:
        return f"Process {self.pid} on {self.host}"

    def is_alive(self) -> bool:
        """Whether the lease has not expired, and its process is not known to have died."""
        if self.expires <= time.time():
            return False
        here = self.this_process()
        if (self.host, self.namespace) != (here.host, here.namespace):
            return True
        if self.pid == here.pid:  # It may be a lease that we could not release, or a restarted container's.
            return self.token in _held_here
        try:
            return psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


class Lease:
    """The right to run one stage on one source. Creating it takes the lease, or raises `AlreadyRunning`."""

    def __init__(self, state: State, source: str, name: LeaseName, idle_seconds: Callable[[], int] = lambda: 0) -> None:
        """Each renewal stores `idle_seconds`, by which other processes can tell that the holder is stuck."""
        self._state, self._idle_seconds = state, idle_seconds
        self._record = _read_within_term(state, source, name)
        self._holder = _Holder.this_process()
        self.token = self._holder.token
        self._renewing = threading.Lock()
        self._is_lost = False

        earlier = self._record.value
        self.taken_over = earlier is not None
        """The last holder never released the lease, so one of its writes may still be on the way."""
        if earlier and earlier.is_alive():
            raise AlreadyRunning(f"{earlier} is already {ACTIVITIES[name]}. Wait for it to finish, or stop it.")
        try:
            self._renew()
        except Conflict:
            raise AlreadyRunning(f"Another process has just begun {ACTIVITIES[name]}. Wait for it to finish.") from None

        _held_here[self.token] = self

    @contextmanager
    def held(self) -> Iterator["Lease"]:
        """Renew the lease in the background, and release it at the end."""
        done = threading.Event()
        heartbeat = threading.Thread(target=self._renew_until, args=(done,), daemon=True)
        heartbeat.start()
        try:
            yield self
        finally:
            done.set()
            heartbeat.join()
            _held_here.pop(self.token, None)
            with suppress(Conflict, ClusterError):  # Then it expires, or the next job sees that we have gone.
                self._write(None)

    def is_valid(self) -> bool:
        """Whether this process still holds the lease.

        Both clocks must agree, since the monotonic one stops while a machine sleeps, and the other can be set back.
        """
        if self._is_lost or time.monotonic() >= self._monotonic_expiry:
            return False
        if time.time() >= self._expiry:  # After a sleep or a jump, only the cluster knows if it is still ours.
            self._try_to_renew()
        return time.time() < self._expiry

    def confirm(self) -> None:
        """Raise unless the lease is still ours. Call it before each write."""
        if not self.is_valid():
            raise SyncError("This job lost its lease on the source, and has stopped writing. Run again.")

    def abandon(self) -> None:
        """Make the lease expire now. Unlike a release, that tells the next holder that a write may be on the way."""
        self._is_lost = True
        with suppress(Conflict, ClusterError):
            self._write(self._holder.model_copy(update={"expires": 0}))

    def _renew_until(self, done: threading.Event) -> None:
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
        renewed = self._holder.model_copy(update={"expires": expiry, "idle_seconds": self._idle_seconds()})
        self._record = self._write(renewed)
        self._expiry, self._monotonic_expiry = expiry, monotonic_expiry

    def _write(self, value: _Holder | None) -> Record[_Holder]:
        """A record that has changed may still be ours, as after a renewal that landed but whose answer was lost."""
        record = self._record
        while True:
            try:
                return self._state.replace(record, value)
            except Conflict:
                holder = (record := self._state.get(record.key, _Holder)).value
                if not (holder and holder.token == self.token and holder.expires):
                    raise


class BorrowedLease:
    """A job's lease as its workers see it. They may write for as long as the job holds it."""

    def __init__(self, state: State, source: str, name: LeaseName, token: str) -> None:
        self._state, self._key, self._token = state, lease_key(source, name), token

    def is_valid(self) -> bool:
        holder = self._state.get(self._key, _Holder).value
        return holder is not None and holder.token == self._token and holder.expires > time.time()

    def confirm(self) -> None:
        if not self.is_valid():
            raise JobEnded(
                "The job that sent these files has ended, "
                "or this worker is configured with a different cluster than the job."
            )


class NoLease:
    """For a write that must not wait for a job, and that is right whatever a job has written meanwhile."""

    def is_valid(self) -> bool:
        return True

    def confirm(self) -> None:
        pass


def when_free(state: State, source: str, name: LeaseName, timeout: float, progress: Progress) -> Lease:
    """Take a lease, and wait up to `timeout` seconds for it."""
    deadline, has_waited = time.monotonic() + timeout, False
    while True:
        try:
            return Lease(state, source, name)
        except AlreadyRunning:
            if time.monotonic() >= deadline:
                raise
        if not has_waited:
            log.info(f"Waiting for another process to finish {ACTIVITIES[name]}")
        has_waited = True
        progress.advance(0)  # This lets a service that is stopping end the wait.
        time.sleep(POLL_INTERVAL)


def abandon_all() -> list[threading.Thread]:
    """Abandon every lease of this process, which must end now. Returns the threads that tell the cluster."""
    threads = [threading.Thread(target=lease.abandon, daemon=True) for lease in list(_held_here.values())]
    for thread in threads:
        thread.start()
    return threads


def is_held(state: State, source: str, name: LeaseName) -> bool:
    holder = _read_within_term(state, source, name).value
    return holder is not None and holder.is_alive()


def was_left_behind(state: State, source: str, name: LeaseName) -> bool:
    """Whether the last holder of a lease has died without releasing it."""
    holder = state.get(lease_key(source, name), _Holder).value
    return holder is not None and not holder.is_alive()


def idle_seconds(state: State, source: str, name: LeaseName) -> int:
    """Return for how long the holder had made no progress when it last renewed the lease, or 0 if there is none."""
    holder = state.get(lease_key(source, name), _Holder).value
    return holder.idle_seconds if holder and holder.is_alive() else 0


def activity(state: State, source: str) -> str | None:
    """Say what some process is doing to a source just now, or was doing when it died."""
    holders = state.values([lease_key(source, name) for name in ACTIVITIES], _Holder)
    for holder, (name, doing) in zip(holders, ACTIVITIES.items(), strict=True):
        if holder and (name != "embed" or holder.is_alive()):  # No later job may have cause to take that lease.
            return f"{holder} is {doing}." if holder.is_alive() else f"{holder} died while it was {doing}."
    return None


def _read_within_term(state: State, source: str, name: LeaseName) -> Record[_Holder]:
    """Read a lease, and cut it to one term if a fast clock made it longer. A live holder renews it as usual."""
    record = state.get(lease_key(source, name), _Holder)
    if record.value and record.value.expires > time.time() + 2 * TERM:
        with suppress(Conflict):
            return state.replace(record, record.value.model_copy(update={"expires": time.time() + TERM}))
    return record
