"""Deletes documents from a source's indexes that do not serve, so that no text outlives its place in the serving one.

A rollback or a rebuild copies again whatever such an index lacks, so this loses nothing.
"""

from collections.abc import Collection

from pipelines.index.cluster import ClusterError, reason
from pipelines.index.schema.document import document_id
from pipelines.index.schema.names import indexes_pattern, serving_alias
from pipelines.index.store.documents import SourceIndex


def delete_from_other_indexes(index: SourceIndex, source: str, item_ids: Collection[str]) -> None:
    """It does nothing unless `index` is the serving one."""
    prefix = index.cluster.settings.index_prefix
    if not item_ids or index.alias != serving_alias(prefix, source):
        return
    with index.cluster.client() as client:
        found = client.indices.get_alias(index=indexes_pattern(prefix, source)).body
        for other in (name for name in found if index.alias not in found[name]["aliases"]):
            deletions = [{"delete": {"_id": document_id(item_id)}} for item_id in item_ids]
            for item in client.bulk(index=other, operations=deletions, refresh=True)["items"]:
                if "error" in (outcome := item["delete"]) and outcome["status"] != 404:
                    raise ClusterError(f"Elasticsearch could not delete from {other}: {reason(outcome['error'])}.")
