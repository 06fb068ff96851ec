"""Works out what a person may search just now, for the page and the commands alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, partial

from connectors import Person, SourceError
from docferry.app.directories import Directories
from docferry.app.identities import address_of
from docferry.config import Config
from pipelines.index import Catalog
from pipelines.index.search.readers import ANY_GROUP, ANY_PRINCIPAL, WILDCARDS
from pipelines.index.search.scope import Scope
from sync.custom.permissions import granted
from sync.store.outage import outages

DIRECTORY_IS_DOWN = "we cannot find out which groups you are in just now"
OUT_OF_DATE = "it has not been updated for too long, so who may read its files may have changed"


@dataclass(frozen=True)
class UserAccess:
    principals: frozenset[str] | None = None
    """None is the operator, who finds everything. Someone who is suspended has none."""
    unconfirmed: frozenset[str] = frozenset()
    """What else they may be, while a directory is down."""
    failures: dict[str, str] = field(default_factory=dict)
    """For the operator: why each source's directory could not be asked."""
    left_out: dict[str, str] = field(default_factory=dict)
    """For the person: why each source is not searched."""

    @property
    def is_suspended(self) -> bool:
        return self.principals == frozenset()

    def may_be(self, principal: str) -> bool:
        """Whether it is among the unconfirmed."""
        return principal in self.unconfirmed or any(
            fnmatchcase(principal, one) for one in self.unconfirmed.intersection(WILDCARDS)
        )


class AccessResolver:
    def __init__(self, config: Config, catalog: Callable[[], Catalog]) -> None:
        self._config = config
        self._catalog = catalog

    @cached_property
    def directories(self) -> Directories:
        return Directories(self._config, self._catalog)

    def resolve(self, email: str | None) -> UserAccess:
        """With no address, for the operator."""
        if email is None:
            return UserAccess()
        self.directories.prefetch(email := address_of(email))
        catalog, failures = self._catalog(), dict[str, str]()
        confirmed = possible = self._principals(catalog, email, failures, lambda _name, _email: Person())
        if failures:
            possible = self._principals(catalog, email, failures, self._last_known)
        if not (principals := confirmed & possible):
            return UserAccess(frozenset())
        by_groups = {ANY_GROUP, *self._config.identities.given_to_groups()} if failures else set()
        unconfirmed = (confirmed | possible | by_groups) - principals
        left_out = dict.fromkeys(self._needing(failures, principals), DIRECTORY_IS_DOWN)
        left_out |= dict.fromkeys(out_of_date(self._config, catalog), OUT_OF_DATE)
        return UserAccess(principals, unconfirmed, failures, left_out)

    def scope(self, access: UserAccess, names: Sequence[str]) -> Scope:
        catalog = self._catalog()
        indexes = catalog.indexes(name for name in names if name not in access.left_out)
        return Scope(catalog.cluster, indexes, access.principals, self._config.synonyms, access.unconfirmed)

    def _principals(
        self, catalog: Catalog, email: str, failures: dict[str, str], fallback: Callable[[str, str], Person]
    ) -> frozenset[str]:
        """`fallback` answers for each directory that is in `failures`, or that fails and so joins them."""

        def ask(name: str, address: str) -> Person:
            if name not in failures:
                try:
                    return self.directories.person(name, address)
                except SourceError as error:
                    failures[name] = str(error)
            return fallback(name, address)

        config = self._config
        if not (held := config.identities.principals(email, [partial(ask, name) for name in self.directories.names])):
            return frozenset()
        return held.union(*(granted(catalog.identities, *source, held) for source in config.custom.items()))

    def _last_known(self, name: str, email: str) -> Person:
        """Someone of whom the directory has never told may have any alias, and so be whomever a file denies."""
        return self.directories.last_known(name, email) or Person(frozenset({ANY_PRINCIPAL}))

    def _needing(self, failures: dict[str, str], principals: frozenset[str]) -> list[str]:
        """The sources that this person can search only once these directories answer."""
        by_groups = self._config.identities.given_to_groups()

        def needs_them(name: str) -> bool:
            source = self._config.sources[name]
            if (readers := source.selection.readers) is None or source.is_custom:
                return name in failures
            return not readers & principals and any(one.startswith("group:") or one in by_groups for one in readers)

        return list(filter(needs_them, self._config.sources)) if failures else []


def out_of_date(config: Config, catalog: Catalog) -> list[str]:
    """The sources whose every reconcile has failed for longer than their `max_outage`."""
    failing = outages(catalog.state, [name for name in config.sources if name not in config.custom])
    return [name for name, outage in failing.items() if outage.exceeds(config.sources[name].selection.max_outage)]
