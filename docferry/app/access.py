"""Works out what a user may search just now. Every command and page that acts for a person goes through here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from connectors import Person, SourceError
from connectors.principals import GROUP, SID, USER, both
from docferry.app.directories import COMPANY, Directories
from docferry.app.identities import principals_of
from docferry.app.suspensions import suspended_addresses
from docferry.app.users import User
from docferry.config import Config
from pipelines.index import Catalog
from pipelines.index.schema.readers import ANY_GROUP, ANY_PRINCIPAL, OPERATOR, Viewer
from sync.custom.identities import granted
from sync.store.outage import outages

DIRECTORY_IS_DOWN = "we cannot find out which groups you are in just now"
OUT_OF_DATE = "it has not been synced for too long, so its permissions may be out of date"


@dataclass(frozen=True)
class UserAccess:
    """A user's principals, and the sources that they cannot search just now."""

    viewer: Viewer
    failures: dict[str, str] = field(default_factory=dict)
    """For the operator: why each source's directory could not be asked."""
    left_out: dict[str, str] = field(default_factory=dict)
    """For the person: why each source is not searched."""

    @property
    def is_suspended(self) -> bool:
        return self.viewer.principals == frozenset()


class AccessResolver:
    """Turns a user into their access. It caches what the directories say, so keep one for many requests."""

    def __init__(self, config: Config, catalog: Callable[[], Catalog]) -> None:
        self._config = config
        self._catalog = catalog

    @cached_property
    def directories(self) -> Directories:
        return Directories(self._config, self._catalog)

    def resolve(self, user: User) -> UserAccess:
        """While a directory is down, the person gets only the principals that hold whatever it would have said."""
        if (email := user.email) is None:
            return UserAccess(OPERATOR)
        self.directories.prefetch(email)
        catalog, failures = self._catalog(), dict[str, str]()
        confirmed = possible = self._principals(catalog, email, failures, lambda _name, _email: Person())
        if failures:
            possible = self._principals(catalog, email, failures, self._last_known)
        suspended = set(map(USER.of, suspended_addresses(catalog)))  # A directory may know of yet another address.
        if not (principals := confirmed & possible) or suspended & (confirmed | possible):
            return UserAccess(Viewer(frozenset()))
        by_groups = {ANY_GROUP, *self._config.identities.given_to_groups()} if failures else set()
        by_ids = {ANY_PRINCIPAL} if COMPANY in failures else set()
        unconfirmed = (confirmed | possible | by_groups | by_ids) - principals
        left_out = dict.fromkeys(self._sources_needing(failures, principals), DIRECTORY_IS_DOWN)
        left_out |= dict.fromkeys(out_of_date(self._config, catalog), OUT_OF_DATE)
        return UserAccess(Viewer(principals, unconfirmed), failures, left_out)

    def _principals(
        self, catalog: Catalog, email: str, failures: dict[str, str], fallback: Callable[[str, str], Person]
    ) -> frozenset[str]:
        """`fallback` answers for each directory that is in `failures`. One that fails now is added to them."""

        def ask(name: str, address: str) -> Person:
            if name not in failures:
                try:
                    return self.directories.person(name, address)
                except SourceError as error:
                    failures[name] = str(error)
            return fallback(name, address)

        config = self._config
        if not (held := principals_of(email, config.identities, [partial(ask, one) for one in self.directories.names])):
            return frozenset()
        gated = (
            both(one, gate) for gate in config.gates & held for one in held if SID.matches(one) or USER.matches(one)
        )
        return held.union(gated, *(granted(catalog.identities, *source, held) for source in config.custom.items()))

    def _last_known(self, name: str, email: str) -> Person:
        """Someone about whom the directory has never answered may have any alias, and so be whomever a file denies."""
        return self.directories.last_known(name, email) or Person(frozenset({ANY_PRINCIPAL}))

    def _sources_needing(self, failures: dict[str, str], principals: frozenset[str]) -> list[str]:
        """Return the sources that this person cannot search until these directories answer."""
        by_groups = self._config.identities.given_to_groups()

        def needs_them(name: str) -> bool:
            if (readers := self._config.sources[name].readers_of_every_file) is None:
                return name in failures
            return not readers & principals and any(GROUP.matches(one) or one in by_groups for one in readers)

        return list(filter(needs_them, self._config.sources)) if failures else []


def out_of_date(config: Config, catalog: Catalog) -> list[str]:
    """Return the sources whose every reconcile has failed for longer than their `max_outage`."""
    failing = outages(catalog.state, list(config.sources))
    return [name for name, outage in failing.items() if outage.exceeds(config.sources[name].selection.max_outage)]
