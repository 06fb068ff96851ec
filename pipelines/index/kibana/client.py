import base64
from collections.abc import Iterator
from typing import Any, NamedTuple

import requests
import structlog
from pydantic import HttpUrl

from pipelines.causes import root_cause
from pipelines.index.kibana.objects import as_ndjson, saved_objects
from pipelines.index.kibana.settings import DEFAULT_SPACE, KibanaSettings
from pipelines.index.kibana.versions import is_unedited, needs_kibana_8_12, versions_of
from pipelines.index.raw import Json
from pipelines.index.settings import ElasticsearchSettings

log = structlog.get_logger()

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


class _Imported(NamedTuple):
    id: str
    """Kibana replaces an id that another space has taken."""
    error: str | None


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
        """Import the objects that are missing, update those that nobody has edited, and return the main links."""
        objects, ids = saved_objects(self._prefix), dict[str, str]()
        # One at a time, since one conflict stops a whole import, and one refusal leaves others pointing at nothing.
        for saved in objects:
            ids[saved["id"]] = self._install(versions_of(saved), ids)
        first_of_kind = {saved["type"]: ids[saved["id"]] for saved in reversed(objects)}
        return {name: self._public + page + first_of_kind[kind] for kind, (name, page) in PAGES.items()}

    def check(self) -> Iterator[str]:
        if "data_view" not in self._request("GET", "/api/data_views"):
            raise self._not_kibana()
        yield f"Kibana at {self._api} answers, and accepts our credentials"

    def _install(self, versions: list[Json], ids: dict[str, str]) -> str:
        """Install the newest version of one object that Kibana takes, and return its id there."""
        newest, *earlier = versions
        imported = self._import(newest, overwrite=False)
        if imported.error == "conflict":
            stored = self._export(newest["type"], imported.id) if earlier else {}
            if not any(is_unedited(stored, version, ids) for version in earlier):
                return imported.id
            imported = self._import(newest, overwrite=True)
        if imported.error == "unknown" and needs_kibana_8_12(newest):
            log.info(
                "Kibana before 8.12 cannot limit a saved search's rows. "
                "Set discover:sampleSize to 50 in Advanced Settings",
                search=newest["id"],
            )
            return self._install(earlier, ids)
        if imported.error:
            raise KibanaError(f"Kibana refused our saved objects ({imported.error}). It must be version 8.9 or later.")
        return imported.id

    def _import(self, saved: Json, *, overwrite: bool) -> _Imported:
        answer = self._request(
            "POST",
            "/api/saved_objects/_import",
            params={"overwrite": "true"} if overwrite else {},
            files={"file": ("docferry.ndjson", as_ndjson([saved]))},
        )
        match answer:
            case {"success": True, "successResults": [dict(result)]}:
                return _Imported(result.get("destinationId") or saved["id"], None)
            case {"errors": [{"error": {"type": str(cause)} as error}, *_]}:
                return _Imported(error.get("destinationId") or saved["id"], cause)
        raise self._not_kibana()

    def _export(self, kind: str, object_id: str) -> Json:
        wanted = {"objects": [{"type": kind, "id": object_id}], "excludeExportDetails": True}
        stored = self._request("POST", "/api/saved_objects/_export", json=wanted)  # One line of NDJSON is JSON.
        if not stored.keys() >= {"attributes", "references"}:
            raise self._not_kibana()
        return stored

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
    return str(url).rstrip("/") + ("" if space == DEFAULT_SPACE else f"/s/{space}")
