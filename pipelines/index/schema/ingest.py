"""The ingest pipeline that every document passes through."""

import hashlib
import json
import re

import structlog
from elasticsearch import BadRequestError

from pipelines.index.cluster import Cluster, ClusterError, reason
from pipelines.index.raw import Json

log = structlog.get_logger()

DEFINITION: Json = {
    "description": "Removes U+FFFD from body and collapses its whitespace. docferry keeps your edits.",
    "processors": [
        {"gsub": {"field": "body", "pattern": "\\uFFFD", "replacement": "", "ignore_missing": True}},
        # Without (?U), Java's \s misses the no-break space, the ideographic space and their kin. A lone
        # plain space is not matched, since replacing each of those would take most of the pipeline's time.
        {"gsub": {"field": "body", "pattern": "(?U)\\s(?:\\s+|(?<! ))", "replacement": " ", "ignore_missing": True}},
        {"trim": {"field": "body", "ignore_missing": True}},
    ],
}
MARK = re.compile(r" \[docferry:[0-9a-f]{16}\]$")


def preview(body: str) -> str:
    """Return what the unedited pipeline would make of a body, without asking a cluster."""
    return " ".join(body.replace("\ufffd", "").split())


def marked(definition: Json) -> Json:
    """Add the definition's hash to its description, which is the one place that every kind of cluster has for it."""
    digest = hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:16]
    return definition | {"description": f"{definition['description']} [docferry:{digest}]"}


def install(cluster: Cluster) -> None:
    """Install our pipeline, unless the cluster has one of that name that somebody has written or edited."""
    name = cluster.settings.pipeline
    with cluster.client() as client:
        answer = client.options(ignore_status=404).ingest.get_pipeline(id=name)
        if answer.meta.status != 404:
            # Recent clusters add their own dates of creation and change.
            found = {key: value for key, value in answer[name].items() if "_date" not in key}
            unmarked = found | {"description": MARK.sub("", found.get("description", ""))}
            if found != marked(unmarked) or unmarked == DEFINITION:
                return
        try:
            client.ingest.put_pipeline(id=name, **marked(DEFINITION))
        except BadRequestError as error:
            raise ClusterError(
                f"The cluster refused the ingest pipeline {name}: {reason(error.body['error'])}. "
                "Create a pipeline of that name yourself, and docferry will use it."
            ) from error
    log.debug("Installed the ingest pipeline", pipeline=name)
