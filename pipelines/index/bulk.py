"""Conditional writes, many to a request."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import stamina
from elasticsearch import ApiError

from pipelines.index.cluster import BUSY, Cluster, ClusterError, Json, Revision, reason


@dataclass(frozen=True)
class Write:
    id: str
    source: Json | None
    """None deletes the document."""
    revision: Revision | None
    """The state that the write replaces. None: there is no such document yet."""
    through_pipeline: bool = True


@dataclass(frozen=True)
class Outcome:
    result: Literal["done", "conflict", "refused", "busy"]
    reason: str = ""


class _Busy(ClusterError):
    pass


def send(cluster: Cluster, alias: str, writes: Sequence[Write]) -> list[Outcome]:
    """Return each write's outcome. Those that the cluster was too busy for are sent again."""
    outcomes: dict[int, Outcome] = {}
    waiting = list(range(len(writes)))
    for attempt in stamina.retry_context(on=_Busy, attempts=8, wait_initial=0.25, wait_max=10):
        with attempt:
            outcomes.update(zip(waiting, _request(cluster, alias, [writes[n] for n in waiting]), strict=True))
            if waiting := [n for n in waiting if outcomes[n].result == "busy"]:
                raise _Busy(f"Elasticsearch keeps rejecting writes: {outcomes[waiting[0]].reason}. Run again later.")
    return [outcomes[n] for n in range(len(writes))]


def _request(cluster: Cluster, alias: str, writes: Sequence[Write]) -> list[Outcome]:
    if not writes:
        return []
    with cluster.client() as client:
        try:
            answer = client.bulk(
                index=alias,
                operations=[_lines(write, cluster.settings.pipeline) for write in writes],  # type: ignore[misc]
                # Or a write to an index that has just been dropped would create one with no mapping.
                require_alias=True,
            )
        except ApiError as error:
            if error.status_code != 413:
                raise
            if len(writes) == 1:
                return [Outcome("refused", "it is larger than the cluster, or a proxy before it, takes")]
            half = len(writes) // 2
            return _request(cluster, alias, writes[:half]) + _request(cluster, alias, writes[half:])
    return [_outcome(*item.values()) for item in answer["items"]]


def _lines(write: Write, pipeline: str) -> bytes:
    target: Json = {"_id": write.id, **(write.revision._asdict() if write.revision else {})}
    if write.source is None:
        return json.dumps({"delete": target}).encode()
    action = {
        "index" if write.revision else "create": target | {"pipeline": pipeline if write.through_pipeline else "_none"}
    }
    return f"{json.dumps(action)}\n{json.dumps(write.source, ensure_ascii=False)}".encode()


def _outcome(item: Json) -> Outcome:
    if item.get("result") == "noop":
        return Outcome("refused", "the ingest pipeline dropped it")
    if "error" not in item:
        return Outcome("done")
    if item["status"] == 409:
        return Outcome("conflict")
    return Outcome("busy" if item["status"] in BUSY else "refused", reason(item["error"]))
