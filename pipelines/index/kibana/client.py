import base64
from collections.abc import Iterator
from typing import Any

import requests
from pydantic import HttpUrl

from pipelines.causes import root_cause
from pipelines.index.cluster import Json
from pipelines.index.kibana.objects import as_ndjson, saved_objects
from pipelines.index.kibana.settings import KibanaSettings
from pipelines.index.settings import ElasticsearchSettings

TIMEOUT = (5, 30)
PAGES = {
    "index-pattern": ("Data view", "/app/management/kibana/dataViews/dataView/"),
    "search": ("Search", "/app/discover#/view/"),
    "dashboard": ("Dashboard", "/app/dashboards#/view/"),
}
REMEDIES = {
    401: "Set `api_key`, or `username` and `password`, under `kibana`.",
    403: "Let that user edit data views, Discover, Dashboard, Visualize Library and Saved Objects Management.",
    404: "Check `kibana.url`, with any base path, and `kibana.space`.",
}


class KibanaError(Exception):
    """Kibana cannot be used. That is reported, and stops no job."""


class Kibana:
    def __init__(self, settings: KibanaSettings, cluster: ElasticsearchSettings) -> None:
        self._prefix = cluster.index_prefix
        self._api, self._public = (
            _in_space(url, settings.space) for url in (settings.url, settings.public_url or settings.url)
        )
        self._ca_certs = settings.ca_certs or cluster.ca_certs
        self._session = requests.Session()
        self._session.headers["kbn-xsrf"] = "true"
        login = settings if settings.api_key or settings.username else cluster
        if login.api_key:
            self._session.headers["Authorization"] = f"ApiKey {login.api_key.get_secret_value()}"
        elif login.username and login.password:
            pair = f"{login.username}:{login.password.get_secret_value()}"
            self._session.headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def install(self) -> dict[str, str]:
        """Import the objects that are not there, and return the links to the main ones. None is ever overwritten."""
        objects = saved_objects(self._prefix)
        # An id that another space has taken is replaced by a new one.
        ids = {saved["id"]: saved["id"] for saved in objects}
        missing = objects
        while missing:
            answer = self._request(
                "POST", "/api/saved_objects/_import", files={"file": ("docferry.ndjson", as_ndjson(missing))}
            )
            errors = {entry["id"]: entry["error"] for entry in answer.get("errors", [])}
            results = {entry["id"]: entry for entry in answer.get("successResults", [])} | errors
            ids |= {ours: result["destinationId"] for ours, result in results.items() if "destinationId" in result}
            if answer.get("success") is True:
                break
            causes = {error["type"] for error in errors.values()}
            if causes != {"conflict"} or errors.keys().isdisjoint(saved["id"] for saved in missing):
                cause = ", ".join(sorted(causes - {"conflict"})) or "no reason"
                raise KibanaError(f"Kibana refused our saved objects ({cause}). It must be version 8.9 or later.")
            # While any object conflicts, Kibana creates none, so the others go again without those.
            missing = [saved for saved in missing if saved["id"] not in errors]
        first_of_kind = {saved["type"]: ids[saved["id"]] for saved in reversed(objects)}
        return {name: self._public + page + first_of_kind[kind] for kind, (name, page) in PAGES.items()}

    def check(self) -> Iterator[str]:
        if "data_view" not in self._request("GET", "/api/data_views"):
            raise self._not_kibana()
        yield f"Kibana at {self._api} answers, and accepts our credentials"

    def _request(self, method: str, path: str, **options: Any) -> Json:
        verify = str(self._ca_certs) if self._ca_certs else True
        try:
            answer = self._session.request(
                method, self._api + path, timeout=TIMEOUT, verify=verify, allow_redirects=False, **options
            )
        except OSError as error:
            raise KibanaError(
                f"Kibana at {self._api} does not answer ({root_cause(error)}). Start it, or correct `kibana.url`."
            ) from error
        if (status := answer.status_code) >= 400:
            raise KibanaError(f"Kibana at {self._api} answers HTTP {status}. {REMEDIES.get(status, 'See its log.')}")
        try:
            return dict(answer.json())
        except (ValueError, TypeError) as error:
            raise self._not_kibana() from error

    def _not_kibana(self) -> KibanaError:
        return KibanaError(f"{self._api} does not answer as Kibana does. {REMEDIES[404]}")


def _in_space(url: HttpUrl, space: str) -> str:
    return str(url).rstrip("/") + ("" if space == "default" else f"/s/{space}")
