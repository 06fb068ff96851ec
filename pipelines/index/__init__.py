"""The only client of Elasticsearch."""

from pipelines.index.catalog import Catalog
from pipelines.index.cluster import Cluster, ClusterError
from pipelines.index.documents import SourceIndex
from pipelines.index.settings import ElasticsearchSettings

__all__ = ["Catalog", "Cluster", "ClusterError", "ElasticsearchSettings", "SourceIndex"]
