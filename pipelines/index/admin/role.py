"""The Elasticsearch role that shows one person only what they may open."""

from collections.abc import Collection

from pipelines.index.raw import Json
from pipelines.index.schema.readers import reader_filter

KIBANA = "kibana-.kibana"
# Later versions of Kibana have the `_v2` names and deprecate the others. A name that it does not know grants nothing.
KIBANA_FEATURES = ("discover", "discover_v2", "dashboard", "dashboard_v2")


def role(prefix: str, principals: Collection[str], space: str) -> Json:
    """Return the body of `PUT /_security/role/<name>`, with read-only Discover and Dashboard in this space."""
    names, privileges = [prefix, f"{prefix}-*"], ["read", "view_index_metadata"]
    features = [f"feature_{feature}.read" for feature in KIBANA_FEATURES]
    return {
        "indices": [{"names": names, "privileges": privileges, "query": reader_filter(principals)}],
        "applications": [{"application": KIBANA, "privileges": features, "resources": [f"space:{space}"]}],
    }
