"""The indexes and aliases under one prefix."""

from collections.abc import Collection

import structlog
from elasticsearch import BadRequestError

from pipelines.index import ingest
from pipelines.index.cluster import Cluster, ClusterError, Json
from pipelines.index.documents import SourceIndex
from pipelines.index.mapping import FORMAT, Concrete, definition
from pipelines.index.state import State

log = structlog.get_logger()


class Catalog:
    """Aliases are `<prefix>-<source>`. Indexes have a dot there, so that `<prefix>-*` finds no document twice."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._prefix = cluster.settings.index_prefix
        self.state = State(cluster, f"{self._prefix}.state")

    def start_up(self, sources: Collection[str]) -> dict[str, SourceIndex]:
        """Create whatever is missing, make the alias `<prefix>` cover just these sources, and return their indexes."""
        if not self._find(self.state.index):
            self._create(self.state.index, mappings={"dynamic": False, "_meta": {"format": FORMAT}})
        ingest.install(self.cluster)
        indexes = {source: self.index(source) or self._create_index(source) for source in sources}
        for index in indexes.values():
            if index.concrete.analyzer != self.cluster.settings.analyzer:
                log.warning(
                    "This index keeps the analyzer it was made with. To change that, delete it and sync",
                    index=index.concrete.name,
                )
        self._cover({index.concrete.name for index in indexes.values()})
        return indexes

    def index(self, source: str) -> SourceIndex | None:
        """A source's index, if it has one yet."""
        alias = f"{self._prefix}-{source}"
        concrete = self._find(alias)
        return SourceIndex(self.cluster, alias, concrete) if concrete else None

    def _create_index(self, source: str) -> SourceIndex:
        name, alias = f"{self._prefix}.{source}.1", f"{self._prefix}-{source}"
        self._create(name, aliases={alias: {}}, **definition(self.cluster.settings.analyzer))
        if not (index := self.index(source)):
            raise ClusterError(f"The index {name} was deleted as soon as it was made. Run again.")
        return index

    def _find(self, name: str) -> Concrete | None:
        with self.cluster.client() as client:
            found: Json = client.indices.get(index=name, ignore_unavailable=True).body
        return next((Concrete.described_by(index, description) for index, description in found.items()), None)

    def _create(self, name: str, **body: Json) -> None:
        with self.cluster.client() as client:
            try:
                client.indices.create(index=name, body=body)
            except BadRequestError as error:
                if error.error != "resource_already_exists_exception":
                    raise
                # Another process got there first, or somebody has removed the alias.
                self._find(name)
                for alias in body.get("aliases", ()):
                    client.indices.put_alias(index=name, name=alias)

    def _cover(self, wanted: set[str]) -> None:
        with self.cluster.client() as client:
            found = client.indices.get_alias(index=f"{self._prefix}.*").body
            covered = {index for index, description in found.items() if self._prefix in description["aliases"]}
            actions = [{"add": {"index": index, "alias": self._prefix}} for index in wanted - covered]
            for index in sorted(covered - wanted):
                actions.append({"remove": {"index": index, "alias": self._prefix}})
                log.warning(
                    "A source is no longer configured, so it leaves the common alias. Its index is kept",
                    source=index.split(".")[1],
                    index=index,
                )
            if actions:
                client.indices.update_aliases(actions=actions)
