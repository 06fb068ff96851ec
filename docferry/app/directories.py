"""Asks the sources' directories about people, with a cache, a deadline, and a memory for when one is down."""

import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace

import structlog
from cachetools import TTLCache
from pydantic import TypeAdapter

from connectors import Directory, Person, SourceError
from docferry.config import Config
from docferry.wiring import connect
from pipelines.index import Catalog, ClusterError
from pipelines.index.cluster import Json
from pipelines.index.store.state import Conflict

log = structlog.get_logger()

CACHE_SECONDS = 60
LOOKUP_TIMEOUT = 8
NO_ONE = "nobody@example.invalid"
PERSON = TypeAdapter(Person)


@dataclass(frozen=True)
class _Lookup:
    answer: Future[Person]
    deadline: float

    def is_spent(self) -> bool:
        """It has failed, or is too old by the clock that cannot be set back. The cache goes by the other."""
        is_old = time.monotonic() > self.deadline - LOOKUP_TIMEOUT + CACHE_SECONDS
        return is_old or (self.answer.done() and self.answer.exception() is not None)


class Directories:
    """By the name of their source."""

    def __init__(self, config: Config, catalog: Callable[[], Catalog]) -> None:
        # Not the jobs' connectors: a rate limit pauses all of a connector's requests, and a person must not wait.
        connectors = {name: connect(name, source) for name, source in config.sources.items() if not source.is_custom}
        self._directories = {name: one for name, one in connectors.items() if isinstance(one, Directory)}
        self._scopes = {name: _digest(one.scope) for name, one in connectors.items()}
        self.names = list(self._directories)
        self._catalog = catalog
        self._lookups = TTLCache[tuple[str, str], _Lookup](100_000, CACHE_SECONDS, timer=lambda: time.time())
        self._failures: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def prefetch(self, email: str) -> None:
        """Begin to ask all of them, so that slow ones are waited for side by side."""
        for name in self.names:
            self._lookup(name, email)

    def person(self, name: str, email: str) -> Person:
        """Raises `SourceError` if the directory fails or is slow. A slow answer still serves later calls."""
        try:
            return self._wait_for(self._lookup(name, email))
        except SourceError as error:
            if name not in self._failures:
                log.warning("A directory cannot be asked who people are", source=name, cause=str(error))
            self._failures[name] = time.time(), str(error)
            raise

    def last_known(self, name: str, email: str) -> Person | None:
        """What the directory last said to any process, apart from groups."""
        facts = self._catalog().state.get(_key(name, email)).value
        return None if facts is None else PERSON.validate_python(facts)

    def failures(self) -> dict[str, str]:
        """Why each fails that does: just now, or for someone in the last minute."""
        failures = {name: cause for name, (when, cause) in self._failures.copy().items() if _is_recent(when)}
        for name, lookup in {name: self._start(name, NO_ONE) for name in self.names}.items():
            try:
                self._wait_for(lookup)
            except SourceError as error:
                failures[name] = str(error)
        return failures

    def _lookup(self, name: str, email: str) -> _Lookup:
        with self._lock:
            if not (lookup := self._lookups.get((name, email))) or lookup.is_spent():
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
            raise SourceError(f"It gave no answer within {LOOKUP_TIMEOUT} seconds.") from None

    def _ask(self, name: str, email: str) -> Person:
        # A source whose credentials have no directory must not count as one that is down, once we know that.
        no_directory, credentials = _key(name, NO_ONE), {"scope": self._scopes[name]}
        if self._catalog().state.get(no_directory).value == credentials:
            return Person()
        if (person := self._directories[name].person(email)) is None:
            self._remember(no_directory, credentials)
        elif email != NO_ONE:
            self._failures.pop(name, None)
            aliases = {one for one in map(str.lower, person.principals) if one.startswith("user:")} - {f"user:{email}"}
            facts = replace(person, principals=frozenset(aliases))
            self._remember(_key(name, email), PERSON.dump_python(facts, mode="json", exclude_defaults=True))
        return person or Person()

    def _remember(self, key: str, value: Json) -> None:
        with suppress(ClusterError, Conflict):  # A command's user may only be allowed to read.
            catalog = self._catalog()
            if catalog.has_state and value != (record := catalog.state.get(key)).value:
                catalog.state.replace(record, value)


def _key(name: str, email: str) -> str:
    return f"person:{name}:{_digest(email)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _is_recent(moment: float) -> bool:
    return 0 <= time.time() - moment < CACHE_SECONDS
