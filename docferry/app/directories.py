"""Asks the directories about people, with a cache, a timeout, and stored answers for when one is down."""

import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

import structlog
from cachetools import TTLCache
from pydantic import BaseModel

from connectors import Directory, Person, SourceError
from connectors.principals import USER
from docferry.config import Config
from docferry.connect import connect
from pipelines.index import Catalog, ClusterError
from pipelines.index.schema.state_keys import person_key
from pipelines.index.store.state import Conflict

log = structlog.get_logger()

CACHE_SECONDS = 60
LOOKUP_TIMEOUT = 8
COMPANY = "the company"  # No source can have this name, and it reads well in "the directory of ...".
NO_ONE = "nobody@example.invalid"


class _LastKnown(BaseModel, frozen=True):
    """What a directory last said about a person, apart from their groups."""

    principals: list[str] = []
    suspended: bool = False
    lacks: list[str] = []


class _NoDirectory(BaseModel, frozen=True):
    """Records that a source has no directory with these credentials, and so never counts as one that is down."""

    scope: str = ""


@dataclass(frozen=True)
class _Lookup:
    """One request to a directory, which may still be under way."""

    answer: Future[Person]
    deadline: float

    def is_stale(self) -> bool:
        """Whether it has failed, or is too old by the monotonic clock. The cache goes by the wall clock."""
        is_old = time.monotonic() > self.deadline - LOOKUP_TIMEOUT + CACHE_SECONDS
        return is_old or (self.answer.done() and self.answer.exception() is not None)


class Directories:
    """The `directory` setting's, which goes by `COMPANY`, and those of the sources, which go by their names."""

    def __init__(self, config: Config, catalog: Callable[[], Catalog]) -> None:
        # The jobs' connectors will not do, since a rate limit pauses all of a connector's requests.
        connectors = {name: connect(name, source) for name, source in config.sources.items()}
        self._directories: dict[str, Directory] = {
            name: one for name, one in connectors.items() if isinstance(one, Directory)
        }
        self._scopes = {name: _digest(one.scope) for name, one in connectors.items()}
        if config.directory:
            self._directories[COMPANY], self._scopes[COMPANY] = config.directory, ""
        self.names = list(self._directories)
        self._catalog = catalog
        self._lookups = TTLCache[tuple[str, str], _Lookup](100_000, CACHE_SECONDS, timer=lambda: time.time())
        self._failures: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def prefetch(self, email: str) -> None:
        """Start asking every directory about this person, so that slow ones are waited for in parallel."""
        for name in self.names:
            self._lookup(name, email)

    def person(self, name: str, email: str) -> Person:
        """Raises `SourceError` if the directory fails or is slow. A slow answer still serves later calls."""
        try:
            return self._wait_for(self._lookup(name, email))
        except SourceError as error:
            if name not in self._failures:
                log.warning("Cannot look up people's groups in a directory", of=name, cause=str(error))
            self._failures[name] = time.time(), str(error)
            raise

    def last_known(self, name: str, email: str) -> Person | None:
        """Return what the directory last told any process about this person, apart from their groups."""
        record = self._catalog().state.get(person_key(name, email), _LastKnown)
        known = record.value or _LastKnown()  # A record can be empty, for someone with no alias.
        return Person(frozenset(known.principals), known.suspended, frozenset(known.lacks)) if record.revision else None

    def failures(self) -> dict[str, str]:
        """Return the cause for each directory that fails now, or has failed for someone in the last minute."""
        failures = {name: cause for name, (when, cause) in self._failures.copy().items() if _is_recent(when)}
        for name, lookup in {name: self._start(name, NO_ONE) for name in self.names}.items():
            try:
                self._wait_for(lookup)
            except SourceError as error:
                failures[name] = str(error)
        return failures

    def _lookup(self, name: str, email: str) -> _Lookup:
        with self._lock:
            if not (lookup := self._lookups.get((name, email))) or lookup.is_stale():
                lookup = self._lookups[name, email] = self._start(name, email)
            return lookup

    def _start(self, name: str, email: str) -> _Lookup:
        lookup = _Lookup(Future(), time.monotonic() + LOOKUP_TIMEOUT)

        def ask() -> None:
            try:
                lookup.answer.set_result(self._ask(name, email))
            except Exception as error:
                lookup.answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()  # A pool's threads would hold up a command's exit.
        return lookup

    def _wait_for(self, lookup: _Lookup) -> Person:
        try:
            return lookup.answer.result(max(lookup.deadline - time.monotonic(), 0))
        except TimeoutError:
            raise SourceError(f"The directory did not answer within {LOOKUP_TIMEOUT} seconds.") from None

    def _ask(self, name: str, email: str) -> Person:
        marker_key, marker = person_key(name, NO_ONE), _NoDirectory(scope=self._scopes[name])
        if self._catalog().state.get(marker_key, _NoDirectory).value == marker:
            return Person()
        if (person := self._directories[name].person(email)) is None:
            self._remember(marker_key, marker)
        elif email != NO_ONE:
            self._failures.pop(name, None)
            aliases = set(filter(USER.matches, map(str.lower, person.principals))) - {USER.of(email)}
            known = _LastKnown(principals=sorted(aliases), suspended=person.suspended, lacks=sorted(person.lacks))
            self._remember(person_key(name, email), known)
        return person or Person()

    def _remember(self, key: str, value: BaseModel) -> None:
        with suppress(ClusterError, Conflict):  # A command's user may only be allowed to read.
            catalog = self._catalog()
            if catalog.has_state and value != (record := catalog.state.get(key, type(value))).value:
                catalog.state.replace(record, value)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _is_recent(moment: float) -> bool:
    return 0 <= time.time() - moment < CACHE_SECONDS
