"""The only client of Elasticsearch."""

from pipelines.index.admin.catalog import Catalog
from pipelines.index.cluster import Cluster, ClusterError
from pipelines.index.settings import ElasticsearchSettings
from pipelines.index.store.documents import SourceIndex

__all__ = ["Catalog", "Cluster", "ClusterError", "ElasticsearchSettings", "SourceIndex"]
