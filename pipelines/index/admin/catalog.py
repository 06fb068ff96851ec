"""The indexes and aliases under one prefix."""

from collections.abc import Collection, Iterable

import structlog
from elasticsearch import BadRequestError

from pipelines.index.cluster import Cluster, ClusterError, reason
from pipelines.index.raw import Json
from pipelines.index.schema import ingest
from pipelines.index.schema.formats import FORMAT, OLDEST_FORMAT, STATE_FORMAT, IndexInfo
from pipelines.index.schema.mapping import STATE_MAPPING, VectorSupport, definition
from pipelines.index.schema.names import indexes_pattern, serving_alias
from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.schema.takedowns import Takedowns
from pipelines.index.store.documents import SourceIndex
from pipelines.index.store.identities import ExternalIdentities
from pipelines.index.store.state import State

log = structlog.get_logger()

NO_ANALYZER_REMEDY = "Set `elasticsearch.analyzer` to an analyzer that the cluster has, such as standard."
NO_KNN_REMEDY = "Install OpenSearch's k-NN plugin, or leave `semantic` out of the configuration."


def no_longer_configured(source: str) -> str:
    return (
        f"The source {source} is no longer configured, so searches leave out its index. "
        f"If you have given it a new name, run `docferry rename {source} NEW_NAME`."
    )


class Catalog:
    """Finds and creates the indexes of one configuration."""

    def __init__(self, cluster: Cluster, *, with_vectors: bool = False) -> None:
        """`with_vectors` says that indexes are to hold the vectors for search by meaning."""
        self.cluster = cluster
        self._with_vectors = with_vectors
        self.prefix = cluster.settings.index_prefix
        self.state = State.of(cluster)
        self.identities = ExternalIdentities(cluster, f"{self.prefix}.identities")
        self.has_state = self._find(self.state.index, STATE_FORMAT, STATE_FORMAT) is not None

    def start_up(self, sources: Collection[str]) -> dict[str, SourceIndex]:
        """Create whatever is missing, make the alias `<prefix>` cover just these sources, and return their indexes.

        A new source gets no index while there is a `reason_to_refuse_new`.
        """
        self.prepare()
        is_refused = self.reason_to_refuse_new(sources)
        indexes = self.indexes(sources) if is_refused else {source: self.serving(source) for source in sources}
        for source, index in indexes.items():
            if index.info.analyzer != self.cluster.settings.analyzer:
                log.warning(
                    f"{source} still uses its old analyzer. To apply the new one, run `docferry rebuild {source}`"
                )
        self._update_common_alias(sources)
        return indexes

    def reason_to_refuse_new(self, sources: Collection[str]) -> str | None:
        """Say why no new source may start: it could be a renamed one, and would show what is hidden in that."""
        for old in (name for name in self.sources() if name not in sources):
            if (hidden := self.state.get(SourceRecord.TAKEDOWNS.key(old), Takedowns).value) and hidden.entries:
                return (
                    f"No new source is indexed while {old} has hidden files but is not configured. If you have given "
                    f"it a new name, run `docferry rename {old} NEW_NAME`. If not, configure it again or remove it."
                )
        return None

    def prepare(self) -> None:
        """Create the state index and the ingest pipeline, which all sources share, if they are missing."""
        if not self.has_state:
            self._create(self.state.index, mappings=STATE_MAPPING)
            self.has_state = True
        ingest.install(self.cluster)

    def writable_state(self) -> State:
        """Return the state, and prepare the cluster if it has none. A write would create its index with no mapping."""
        if not self.has_state:
            self.prepare()
        return self.state

    def index(self, source: str) -> SourceIndex | None:
        """Return a source's serving index, if it has one yet."""
        return self.behind(self._alias(source))

    def indexes(self, sources: Iterable[str]) -> dict[str, SourceIndex]:
        """Return the serving index of each of these sources that has one."""
        return {source: index for source in sources if (index := self.index(source))}

    def serving(self, source: str) -> SourceIndex:
        """Return a source's serving index, which is created if it has none."""
        return self.index(source) or self.create(source, self._alias(source), self.definition())

    def definition(self) -> Json:
        """Return the settings and mappings for a source's new index."""
        return definition(self.cluster.settings.analyzer, self.vector_support())

    def vector_support(self) -> VectorSupport | None:
        """Return how this cluster indexes vectors, or None if none are wanted."""
        if not self._with_vectors:
            return None
        with self.cluster.client() as client:
            # Elasticsearch's smallest distribution has no such route.
            version = client.options(ignore_status=405).info().body.get("version", {})
        if version.get("distribution") == "opensearch":
            return VectorSupport("knn_vector", can_omit_source=True)
        return VectorSupport("dense_vector", can_omit_source=version.get("build_flavor") != "serverless")

    def check_vectors(self) -> str:
        """Say how the cluster indexes vectors, or raise if it cannot."""
        if (support := self.vector_support()) and support.field_type == "dense_vector":
            return "Elasticsearch indexes the vectors as dense_vector"
        with self.cluster.client() as client:
            if "opensearch-knn" not in str(client.cat.plugins(h="component", format="json").body):
                raise ClusterError(f"The cluster cannot index vectors. {NO_KNN_REMEDY}")
        return "OpenSearch has its k-NN plugin, which indexes the vectors"

    def needs_migration(self, index: IndexInfo) -> bool:
        """Whether an index has an older format, or cannot hold the vectors that are wanted."""
        return index.has_old_format or (self._with_vectors and not index.vector_type)

    def behind(self, alias: str) -> SourceIndex | None:
        """Return the index that has this alias, if any."""
        info = self._find(alias, OLDEST_FORMAT, FORMAT)
        return SourceIndex(self.cluster, alias, info) if info else None

    def settings_of(self, index: IndexInfo) -> Json:
        """Return an index's settings. With our analyzers they are large, so they are fetched only where needed."""
        with self.cluster.client() as client:
            settings: Json = client.indices.get_settings(index=index.name)[index.name]["settings"]["index"]
        return settings

    def indexes_of(self, source: str) -> dict[str, Json]:
        """Return the aliases of each of a source's indexes, by the name of the index."""
        return self._aliases(indexes_pattern(self.prefix, source))

    def sources(self) -> list[str]:
        """Return the names of all sources that have a serving index, whether or not they are configured."""
        aliases = (alias for of_one in self._aliases(f"{self.prefix}.*").values() for alias in of_one)
        return sorted(alias.removeprefix(self._alias("")) for alias in aliases if alias.startswith(self._alias("")))

    def create(self, source: str, alias: str, body: Json) -> SourceIndex:
        """Create the source's next index. Two processes that race here choose the same name, and so make only one."""
        existing = self.indexes_of(source)
        if not any(alias in aliases for aliases in existing.values()):
            numbers = (int(number) for name in existing if (number := name.rpartition(".")[2]).isdecimal())
            name = f"{self.prefix}.{source}.{max(numbers, default=0) + 1}"
            self._create(name, aliases={alias: {}}, **body)
        if not (index := self.behind(alias)):
            raise ClusterError(f"Another process is changing the indexes of {source}. Run again.")
        return index

    def _alias(self, source: str) -> str:
        return serving_alias(self.prefix, source)

    def _aliases(self, pattern: str) -> dict[str, Json]:
        with self.cluster.client() as client:
            found = client.indices.get_alias(index=pattern).body
        return {index: description["aliases"] for index, description in found.items()}

    def _find(self, name: str, oldest: int, newest: int) -> IndexInfo | None:
        with self.cluster.client() as client:
            found: Json = client.indices.get_mapping(index=name, ignore_unavailable=True).body
        return next((IndexInfo.from_json(index, found[index], oldest, newest) for index in found), None)

    def _create(self, name: str, **body: Json) -> None:
        with self.cluster.client() as client:
            try:
                client.indices.create(index=name, body=body)
            except BadRequestError as error:
                if error.error != "resource_already_exists_exception":
                    cause = reason(error.body["error"])
                    remedy = NO_KNN_REMEDY if "index.knn" in cause else NO_ANALYZER_REMEDY
                    raise ClusterError(f"The cluster refused the index {name}: {cause}. {remedy}") from error

    def _update_common_alias(self, sources: Collection[str]) -> None:
        serving, actions = set(map(self._alias, sources)), []
        for index, aliases in self._aliases(f"{self.prefix}.*").items():
            is_wanted = not serving.isdisjoint(aliases)
            if is_wanted != (self.prefix in aliases):
                actions.append({"add" if is_wanted else "remove": {"index": index, "alias": self.prefix}})
                if not is_wanted:
                    log.warning(no_longer_configured(index.split(".")[1]))
        if actions:
            with self.cluster.client() as client:
                client.indices.update_aliases(actions=actions)
