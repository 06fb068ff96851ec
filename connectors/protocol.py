"""What a connector implements: `Connector`, and any of the small protocols after it."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from pydantic import BaseModel

from connectors.items import Event, Gone, Item, Person


class ConnectorSettings(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """The base of a connector's section in the configuration."""

    needs_readers: ClassVar[bool] = False
    """Whether the source knows no readers of its own, so that its `readers` setting is required."""

    def gates(self) -> frozenset[str]:
        """Return the principals that the connector puts second in `principals.both`."""
        return frozenset()

    def paths_of(self, link: str) -> list[str]:
        """Return the paths that the rules see for a link, if the link tells that. `explain` then names the rule."""
        return []

    def network_path(self) -> str | None:
        """Return the default for the source's `network_path` setting."""
        return None


@dataclass(frozen=True)
class Context:
    """The parts of the configuration, outside its own section, that a connector needs."""

    needs_access: bool = True
    """False when the source has fixed readers, so that permissions need not be fetched."""
    skips_folder: Callable[..., bool] = lambda _path, _alias=None: False
    """Whether the rules leave out the folder at this path, which may have an alias. It need not be walked."""
    skips_file: Callable[[str], bool] = lambda _path: False
    """Whether the rules leave out the file at this path."""
    excludes_file: Callable[[str], bool] = lambda _path: False
    """Whether `exclude` or a default pattern names the file at this path, or a folder above it."""
    people: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The configured principals of each person, by address."""
    given_to_groups: frozenset[str] = frozenset()
    """The principals that `identities` gives to whole groups. People who are not in `people` may hold them."""
    domain_sid: Callable[[], str | None] | None = None
    """Asks the company's `directory` for its Windows domain. If this is set, anyone may hold any SID, uid or gid."""
    private_paths: frozenset[Path] = frozenset()
    """Where docferry's own secrets are on this machine. They must not be read."""


class Connector(Protocol):
    """Reads one source, from several threads at once.

    The class names its settings model in a `Settings` attribute, and is called with an instance of that model and a
    `Context`. The constructor makes no request.
    """

    scope: str
    """A text that differs whenever the settings would give another listing. Only its hash is stored."""

    def check(self) -> Iterator[str]:
        """Try each credential and permission that a job needs. Yield a line for each that works, and raise if not."""

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        """Yield everything, in any order, and then a checkpoint. Given a folder's locator, yield what is below it."""

    def read(self, locator: str) -> Generator[bytes, None, None]:
        """Yield a file's bytes, and raise at their end if they are not all there.

        Their text goes to the readers that were listed with this locator. So if the file may have changed since, and
        its readers too, raise `FileRefused(CHANGED)`. A caller that needs only the beginning closes the generator
        early, and raising then still discards what it got.
        """


@runtime_checkable
class Lookup(Protocol):
    """A connector that can fetch a single item."""

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        """Return one item as it is now, or None if it is not in the source. With `log`, look only in that part."""


@runtime_checkable
class ChangeFeed(Lookup, Protocol):
    """A connector that can list what has changed. Without this, every job scans."""

    def changes(self, cursor: str) -> Iterator[Event]:
        """Yield what has changed since `cursor`, in order, and then a checkpoint.

        What lies below a changed folder may be left out: a folder that is new, or that follows its own `Gone`,
        gets scanned.
        """


class LastScan(Protocol):
    """The items that the index holds from earlier jobs."""

    may_download: bool
    """False while downloads are paused. A crawl should then only look for deletions and lost access."""

    def get(self, item_id: str) -> Item | None: ...
    def __iter__(self) -> Iterator[Item]: ...


@runtime_checkable
class Crawling(Protocol):
    """A connector that must download files to list them, and so needs to know what it has stored.

    Its files are read in the process that listed them, so a `toolkit.spool.Spool` can hand their bytes to `read`.
    """

    def crawl(self, last: LastScan) -> Iterator[Event]:
        """Yield what `scan` would. Jobs call this in its place."""


@runtime_checkable
class Limited(Protocol):
    """A connector that takes only so many calls of `read`, `lookup` or `recheck` at once from a job."""

    max_concurrency: int


@runtime_checkable
class Closing(Protocol):
    """A connector that holds connections or temporary files."""

    def close(self) -> None:
        """Release them. It is called when a command ends or `serve` reloads, and a last request may still follow."""


@runtime_checkable
class Rechecking(Protocol):
    """A connector whose feed omits changes of access. It marks the items concerned with `recheck="always"`."""

    def recheck(self, item: Item) -> Item | Gone | None:
        """Return the item as it is now, `Gone` if it has left the source, or None if nothing has changed."""


@runtime_checkable
class Prefetching(Protocol):
    """A `Rechecking` connector that can ask about many items in one request."""

    def prefetch(self, items: Sequence[Item]) -> None:
        """Fetch what `recheck` is about to need for these items."""


@runtime_checkable
class Watching(Protocol):
    """A connector that can tell when something changes.

    Without this, the source is only polled: every 5 minutes, or as its `usual_interval` attribute says.
    """

    def watch(self, stop: threading.Event) -> Iterator[set[str] | None]:
        """Yield None once the watch is in place, and again whenever something may have changed.

        A connector that has `lookup` and no feed can yield the refs that have changed instead, which spares a scan.
        """


@runtime_checkable
class Directory(Protocol):
    """A connector that can look people up in its provider's directory."""

    def person(self, email: str) -> Person | None:
        """Return someone's other addresses and all their groups, or None if these credentials never can tell."""


@runtime_checkable
class OwnDomains(Protocol):
    """A connector that can tell which domains belong to the company whose files it reads."""

    def own_domains(self) -> set[str]:
        """Return the domains of the company's own addresses, or none if these credentials cannot tell."""


class Dialog(Protocol):
    """The terminal through which a sign-in talks to a person."""

    def say(self, text: str) -> None: ...
    def ask(self, question: str) -> str: ...


@runtime_checkable
class SignIn(Protocol):
    """A connector's class that supports `docferry auth`."""

    secret_setting: str
    """The setting that signing in provides: a secret, or the path of a file that holds one."""

    def sign_in(self, settings: Any, dialog: Dialog, *, team: bool) -> str:
        """Lead a person through the provider's sign-in, for a whole team if it has that, and return the secret."""
