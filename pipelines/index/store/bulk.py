"""Sends conditional writes to the cluster, many to a request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import stamina
from pydantic_core import to_json

from pipelines.index.cluster import Cluster, ClusterBusy, ClusterError, Revision, reason
from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument, document_id
from pipelines.index.schema.fields import Field

MISSING_PIPELINE = re.compile(r"pipeline with id \[.*\] does not exist")


@dataclass(frozen=True)
class Write:
    """The creation, replacement or deletion of one document."""

    item_id: str
    document: IndexedDocument | None
    """None deletes the document."""
    revision: Revision | None
    """The version that the write replaces, or None if the document must not exist yet."""
    through_pipeline: bool = True
    index_vectors: bool = False
    """Put the vectors of the document's embedding into the vector index."""


@dataclass(frozen=True)
class Outcome:
    """The cluster's answer to one write."""

    result: Literal["done", "conflict", "refused", "busy"]
    reason: str = ""


def send(cluster: Cluster, alias: str, writes: Sequence[Write], before_sending: Callable[[], None]) -> list[Outcome]:
    """Return each write's outcome. All retries are made here, so that `before_sending` can stop any of them."""

    def request(part: Sequence[Write]) -> list[Outcome]:
        before_sending()
        if (outcomes := _request(cluster, alias, part)) is not None:
            return outcomes
        if len(part) == 1:
            return [Outcome("refused", "the document is larger than the cluster, or a proxy in front of it, accepts")]
        return request(part[: len(part) // 2]) + request(part[len(part) // 2 :])

    outcomes: dict[int, Outcome] = {}
    waiting = list(range(len(writes)))
    for attempt in stamina.retry_context(on=ClusterBusy, attempts=7, wait_initial=0.25, wait_max=10):
        with attempt:
            outcomes.update(zip(waiting, request([writes[n] for n in waiting]) if waiting else [], strict=True))
            if waiting := [n for n in waiting if outcomes[n].result == "busy"]:
                cause = outcomes[waiting[0]].reason
                raise ClusterBusy(f"Elasticsearch keeps rejecting writes: {cause}. Run again later.")
    return [outcomes[n] for n in range(len(writes))]


def _request(cluster: Cluster, alias: str, writes: Sequence[Write]) -> list[Outcome] | None:
    """Send one bulk request. Returns None if it is too large for the cluster."""
    with cluster.client() as client:
        answer = client.options(max_retries=0, ignore_status=413).bulk(
            index=alias,
            operations=[_lines(write, cluster.settings.pipeline) for write in writes],  # type: ignore[misc]
            # Otherwise a write to an index that has just been dropped would create one with no mapping.
            require_alias=True,
            filter_path="error,status,items.*.status,items.*.result,items.*.error",
        )
        return None if answer.meta.status == 413 else [_outcome(*item.values()) for item in answer["items"]]


def _lines(write: Write, pipeline: str) -> bytes:
    target: Json = {"_id": document_id(write.item_id), **(write.revision._asdict() if write.revision else {})}
    if write.document is None:
        return to_json({"delete": target})
    action = {
        "index" if write.revision else "create": target | {"pipeline": pipeline if write.through_pipeline else "_none"}
    }
    stored = write.document.to_json()
    if write.index_vectors and (embedding := write.document.sync.embedding):
        stored[Field.SYNC]["vectors"] = embedding.to_indexed()
    return b"\n".join((to_json(action), to_json(stored)))


def _outcome(item: Json) -> Outcome:
    if item.get("result") == "noop":
        return Outcome("refused", "the ingest pipeline dropped it")
    if "error" not in item:
        return Outcome("done")
    if item["status"] == 409:
        return Outcome("conflict")
    status, error, cause = item["status"], item["error"], reason(item["error"])
    # Only a refusal by a processor or by the mapping is the document's own fault.
    by_a_processor = "processor_type" in error.get("header", {}) or "processor" in error.get("type", "")
    if by_a_processor or (status == 400 and not MISSING_PIPELINE.match(cause)):
        return Outcome("refused", cause)
    if status == 429 or status >= 500:
        return Outcome("busy", cause)
    raise ClusterError(f"Elasticsearch refuses our writes: {cause}. Run again, or run `docferry check`.")
