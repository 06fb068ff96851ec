"""A configured source, with the parts that a job on it needs."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from connectors import Connector, Limited
from pipelines.default_excludes import DEFAULT_EXCLUDES
from pipelines.extract.extractor import Extractor
from pipelines.index import Catalog, SourceIndex
from pipelines.index.store.state import State
from sync.settings import SourceSettings
from sync.store.cursor import Cursor
from sync.store.source_state import SourceState
from sync.workers import Workers


def concurrency_of(connector: Connector, usual: int) -> int:
    """Return how many calls the connector may get at once."""
    return min(connector.max_concurrency, usual) if isinstance(connector, Limited) else usual


@dataclass(frozen=True)
class SourceSpec:
    """All that decides what a source's index should hold. It is enough for a dry run."""

    name: str
    connector: Connector
    settings: SourceSettings

    @property
    def scope(self) -> str:
        """A text that changes with any setting that would give the index other files or other readers."""
        return repr((self.connector.scope, self.rules_scope))

    @property
    def rules_scope(self) -> str:
        """The part of `scope` that does not depend on the connector."""
        readers = None if self.settings.readers is None else sorted(self.settings.readers)
        return repr((DEFAULT_EXCLUDES, self.settings.include, self.settings.exclude, readers))


@dataclass(frozen=True)
class Source(SourceSpec):
    """A source that has an index, and is ready for a job."""

    extractor: Extractor
    catalog: Catalog
    index: SourceIndex
    workers: Workers | None = None

    @cached_property
    def state(self) -> State:
        return SourceState(self.catalog, self.name)

    def load_cursor(self) -> Cursor:
        return Cursor(self.state, self.name, self.scope, self.index)

    @property
    def fingerprint(self) -> str:
        """A digest of every setting that affects how files are read. A worker's must equal its job's."""
        settings = self.extractor.settings
        passwords = settings.passwords and self.extractor.dependencies.condition("passwords")  # The dump masks them.
        return hashlib.sha256(f"{self.scope}{settings.model_dump_json()}{passwords}".encode()).hexdigest()
