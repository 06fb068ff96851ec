"""Finds out whether a cluster's licence has document-level security."""

from dataclasses import dataclass

from pipelines.index.cluster import Cluster

ENFORCING = ("platinum", "enterprise", "trial")
CANNOT_TELL = (400, 403, 404, 405, 500)


@dataclass(frozen=True)
class Enforcement:
    """Whether the cluster would enforce a role from `docferry role`, and why."""

    is_possible: bool | None
    """None when the cluster does not say."""
    explanation: str


def enforcement(cluster: Cluster) -> Enforcement:
    with cluster.client() as client:
        answer = client.options(ignore_status=CANNOT_TELL).license.get()
    if answer.meta.status == 403:
        return Enforcement(
            None,
            "docferry needs the cluster privilege `monitor` to tell whether the licence can enforce `docferry role`",
        )
    if answer.meta.status != 200:
        return Enforcement(
            None,
            "This cluster reports no Elastic licence, as is normal for OpenSearch, "
            "so roles from `docferry role` do not work on it",
        )
    kind, status = answer["license"]["type"], answer["license"]["status"]
    if kind in ENFORCING and status == "active":
        return Enforcement(True, f"The cluster's {kind} licence enforces roles from `docferry role`, in Kibana too")
    state = "" if status == "active" else f"{status} "
    return Enforcement(
        False,
        f"The cluster's {state}{kind} licence has no document-level security, which needs Platinum. "
        "Keep Kibana and the index for operators only: whoever can read them sees every file",
    )
