import hashlib
from dataclasses import dataclass

from connectors import Connector
from pipelines.default_excludes import DEFAULT_EXCLUDES
from pipelines.extract import Extractor
from pipelines.index import SourceIndex
from pipelines.index.store.state import State
from sync.settings import SourceSettings
from sync.workers import Workers


@dataclass(frozen=True)
class SourceSpec:
    """What a configured source should have in its index."""

    name: str
    connector: Connector
    selection: SourceSettings

    @property
    def scope(self) -> str:
        """Differs whenever the same source would give another index."""
        return repr((self.connector.scope, self.rules_scope))

    @property
    def rules_scope(self) -> str:
        """The part of `scope` that does not depend on the connector."""
        readers = None if self.selection.readers is None else sorted(self.selection.readers)
        return repr((DEFAULT_EXCLUDES, self.selection.include, self.selection.exclude, readers))


@dataclass(frozen=True)
class Source(SourceSpec):
    """With everything else that a job needs."""

    extractor: Extractor
    index: SourceIndex
    state: State
    workers: Workers | None = None

    @property
    def setup(self) -> str:
        """Differs whenever the same files would be read differently."""
        settings = self.extractor.settings
        passwords = settings.passwords and self.extractor.circumstances.condition("passwords")  # The dump masks them.
        return hashlib.sha256(f"{self.scope}{settings.model_dump_json()}{passwords}".encode()).hexdigest()
