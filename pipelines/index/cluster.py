"""The connection to Elasticsearch 8 or 9, or to OpenSearch, with its errors turned into messages for the operator."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from elastic_transport import (
    ConnectionTimeout,
    HttpHeaders,
    SerializationError,
    TlsError,
    TransportError,
    Urllib3HttpNode,
)
from elasticsearch import ApiError, Elasticsearch

from pipelines.causes import root_cause
from pipelines.index.raw import Json
from pipelines.index.settings import ElasticsearchSettings
from pipelines.remedies import LOCAL_REMEDY

TIMEOUT = 60
INTERACTIVE_TIMEOUT = 8
MIN_BACKOFF = 0.25
BUSY = (429, 502, 503, 504)
VENDOR_TYPE = re.compile(r"vnd\.elasticsearch\+([\w-]+); ?compatible-with=\d+")


class ClusterError(Exception):
    """The cluster cannot be used just now, so the job or request must stop."""


class ClusterBusy(ClusterError):
    """The cluster is overloaded or unreachable, and may well answer in a moment."""


class Revision(NamedTuple):
    """The version of a stored document, with which a write demands that it has not changed since it was read."""

    if_seq_no: int
    if_primary_term: int

    @classmethod
    def of(cls, hit: Json) -> "Revision":
        return cls(hit["_seq_no"], hit["_primary_term"])


class _PlainNode(Urllib3HttpNode):
    """A connection that lets the version 9 client talk to Elasticsearch 8 and to OpenSearch.

    The client asks for version 9's media types and demands a product header, which would shut those out.
    """

    def perform_request(self, method: str, target: str, *args: Any, **options: Any) -> Any:
        options["headers"] = headers = HttpHeaders(options.get("headers"))
        for name in {"accept", "content-type"} & set(map(str.lower, headers)):
            headers[name] = VENDOR_TYPE.sub(r"\1", headers[name])
        response = super().perform_request(method, target, *args, **options)
        response.meta.headers["X-Elastic-Product"] = "Elasticsearch"
        if response.meta.status >= 400 and "json" not in (response.meta.mimetype or ""):
            response.meta.headers["Content-Type"] = "text/plain"  # A proxy's page, whose status must not get lost.
        return response


class Cluster:
    """A pool of connections to the configured cluster."""

    def __init__(
        self, settings: ElasticsearchSettings, *, is_local: bool = False, is_interactive: bool = False
    ) -> None:
        """Set `is_interactive` when a person is waiting, who would rather have an error soon than retries."""
        self._timeout = INTERACTIVE_TIMEOUT if is_interactive else TIMEOUT
        self.settings = settings
        self._is_local = is_local
        self._is_a_cluster = False
        self.name = f"Elasticsearch at {str(settings.url).rstrip('/')}" if settings.url else "Elastic Cloud"
        options: Json = {"cloud_id": settings.cloud_id}
        if url := settings.url:
            options = {"hosts": f"{url.scheme}://{url.host}:{url.port}{(url.path or '').rstrip('/')}"}
        if settings.api_key:
            options["api_key"] = settings.api_key.get_secret_value()
        if settings.username and settings.password:
            options["basic_auth"] = (settings.username, settings.password.get_secret_value())
        if settings.ca_certs:
            options["ca_certs"] = str(settings.ca_certs)
        self._client = Elasticsearch(
            **options,
            node_class=_PlainNode,
            connections_per_node=32,
            request_timeout=self._timeout,
            max_retries=1 if is_interactive else 4,
            retry_on_status=BUSY,
            retry_backoff_base=MIN_BACKOFF,
            retry_backoff_cap=10,
        )
        self._with_options = cache(self._client.options)  # Each call would build a whole new client.

    @contextmanager
    def client(self, timeout: float | None = None) -> Iterator[Elasticsearch]:
        """Lend out the client, and turn whatever it raises into a `ClusterError`."""
        try:
            self._verify_cluster()
            yield self._with_options(request_timeout=min(timeout, self._timeout)) if timeout else self._client
        except ApiError as error:
            raise (ClusterBusy if error.status_code in BUSY else ClusterError)(self._explain(error)) from error
        except TlsError as error:
            raise ClusterError(
                f"Cannot make a secure connection to {self.name} ({root_cause(error)}). "
                "Check `elasticsearch.url`, and set `elasticsearch.ca_certs` if the cluster has its own "
                "certificate authority."
            ) from error
        except (SerializationError, KeyError) as error:  # A KeyError comes from reading a garbled answer.
            raise ClusterError(self._not_a_cluster()) from error
        except TransportError as error:
            remedy = LOCAL_REMEDY if self._is_local else "Start it or correct `elasticsearch.url`, then run again."
            raise (ClusterError if isinstance(error, ConnectionTimeout) else ClusterBusy)(
                f"{self.name} does not answer ({root_cause(error)}). {remedy}"
            ) from error

    def search(self, index: str | list[str], **request: Any) -> Json:
        with self.client() as client:
            return require_complete(client.search(index=index, allow_partial_search_results=False, **request).body)

    def _verify_cluster(self) -> None:
        """Tell a cluster from a proxy's sign-in page, which `_PlainNode` keeps the client from doing."""
        if not self._is_a_cluster:
            answer = self._client.options(ignore_status=404).indices.get(index=f"{self.settings.index_prefix}.absent")
            if "index_not_found_exception" not in str(answer.body):
                raise ClusterError(self._not_a_cluster())
            self._is_a_cluster = True

    def _explain(self, error: ApiError) -> str:
        if error.status_code == 401:
            return f"{self.name} rejected our credentials. Set `api_key`, or `username` and `password`, to valid ones."
        if error.status_code in BUSY and not isinstance(error.body, dict):
            return f"{self.name} keeps answering HTTP {error.status_code}. Run again later."
        if error.status_code == 413:
            return (
                f"{self.name} refused a request as too large. "
                "Raise its `http.max_content_length`, or the limit of the proxy in front of it."
            )
        if not isinstance(error.body, dict) or "error" not in error.body:
            return self._not_a_cluster()
        remedy = " Grant that privilege to docferry's user." if error.status_code == 403 else ""
        return f"{self.name} answered HTTP {error.status_code}: {reason(error.body['error'])}.{remedy}"

    def _not_a_cluster(self) -> str:
        remedy = LOCAL_REMEDY if self._is_local else "Check `elasticsearch.url`, especially the port."
        return f"{self.name} does not answer as Elasticsearch does. {remedy}"


def require_complete(result: Json) -> Json:
    """Refuse a partial search result, which would pass for a smaller index."""
    if result["timed_out"] or result["_shards"]["successful"] < result["_shards"]["total"]:
        raise ClusterError("Elasticsearch gave a partial result. Check the cluster's health, then run again.")
    return result


def reason(error: Json | str) -> str:
    """Return the root cause in one of the cluster's errors, cut short."""
    if isinstance(error, str):
        return error[:300]
    cause = (error.get("root_cause") or [error])[0]
    return str(cause.get("reason") or cause.get("type"))[:300].rstrip(".")
