"""Checks that the cluster answers and grants what a sync needs, without changing anything."""

from collections.abc import Iterator

from pipelines.index.cluster import Cluster, ClusterError

CLUSTER_PRIVILEGES = ["monitor", "manage_pipeline"]
INDEX_PRIVILEGES = ["manage", "read", "write"]
NO_SECURITY_API = (400, 405, 500)  # As OpenSearch answers, and Elasticsearch with security off.


def check(cluster: Cluster) -> Iterator[str]:
    """Yield a line for each thing that works, and raise at the first that does not."""
    settings, prefix = cluster.settings, cluster.settings.index_prefix
    names = [prefix, f"{prefix}-*", f"{prefix}.*"]
    with cluster.client() as client:
        answer = client.options(ignore_status=NO_SECURITY_API).security.has_privileges(
            cluster=CLUSTER_PRIVILEGES, index=[{"names": names, "privileges": INDEX_PRIVILEGES}]
        )
        if answer.meta.status != 200:
            client.indices.get_alias(index=f"{prefix}.*")
            yield (
                f"{cluster.name} answers and accepts our credentials. The cluster cannot report privileges, "
                "so they were not checked"
            )
        elif answer["has_all_requested"]:
            yield f"{cluster.name} answers, and {answer['username']} has the privileges that a sync needs"
        else:
            lacking = [f"{name} on the cluster" for name, held in answer["cluster"].items() if not held]
            lacking += (
                f"{name} on {index}"
                for index, on_it in answer["index"].items()
                for name, held in on_it.items()
                if not held
            )
            raise ClusterError(f"{answer['username']} lacks {', '.join(lacking)}. Add that to its role or API key.")
        if settings.analyzer:
            tried = client.options(ignore_status=(400, 403)).indices.analyze(analyzer=settings.analyzer, text="test")
            if tried.meta.status == 400:
                raise ClusterError(
                    f"The cluster has no analyzer named {settings.analyzer}. Correct `elasticsearch.analyzer`."
                )
        has_pipeline = client.options(ignore_status=404).ingest.get_pipeline(id=settings.pipeline).meta.status == 200
        yield f"The ingest pipeline {settings.pipeline} {'is there' if has_pipeline else 'will be installed'}"
