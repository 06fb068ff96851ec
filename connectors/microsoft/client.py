"""Makes requests to Microsoft Graph, and to SharePoint's own API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import requests
import stamina

from connectors import Interrupted, SourceError
from connectors.http import TIMEOUT, PatientAdapter
from connectors.microsoft.settings import MicrosoftSettings
from connectors.microsoft.tokens import Tokens
from connectors.toolkit.paging import paginate
from connectors.toolkit.settings import base_url

Json = dict[str, Any]

PROVIDER = "Microsoft 365"
HOSTS = {
    "global": ("login.microsoftonline.com", "graph.microsoft.com"),
    "gcc_high": ("login.microsoftonline.us", "graph.microsoft.us"),
    "dod": ("login.microsoftonline.us", "dod-graph.microsoft.us"),
    "china": ("login.chinacloudapi.cn", "microsoftgraph.chinacloudapi.cn"),
}
BATCH_SIZE = 20
MAX_BATCH_ROUNDS = 8
MAX_ANSWER_SIZE = 50_000_000


class Refused(SourceError):
    """Raised when one site, drive or item is refused or keeps failing, while the service works."""

    def __init__(self, status: int, body: object) -> None:
        error = body.get("error") if isinstance(body, dict) else None
        self.status, self.code = status, error.get("code", "") if isinstance(error, dict) else ""
        self.summary = f"HTTP {status} {self.code}".strip()
        super().__init__(f"{PROVIDER} refuses a request ({self.summary}).")


class _NotJson(Interrupted):
    """Raised for an answer of 200 that is empty or cut, as happens under load."""


class _Session(requests.Session):
    """With an `endpoint`, it sends there what is meant for any of Microsoft's hosts."""

    def __init__(self, endpoint: str | None) -> None:
        super().__init__()
        self._endpoint = endpoint

    def request(self, method: str, url: str, *arguments: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        if self._endpoint and not url.startswith(f"{self._endpoint}/"):
            url = self._endpoint + urlsplit(url)._replace(scheme="", netloc="").geturl()
        options.update(timeout=TIMEOUT, allow_redirects=False)
        return super().request(method, url, *arguments, **options)


class Client:
    """An address that begins with a slash is Graph's."""

    def __init__(self, settings: MicrosoftSettings) -> None:
        login_host, self.graph_host = HOSTS[settings.cloud]
        self._endpoint = base_url(settings.endpoint)
        self._session = _Session(self._endpoint)
        self._session.headers["User-Agent"] = f"ISV|docferry|docferry/{version('docferry')}"  # This form gets priority.
        self._adapter = PatientAdapter(PROVIDER, max_answer_size=MAX_ANSWER_SIZE)
        self._adapter.serve(self._session)
        self.tokens = Tokens(settings, self._session, login_host)

    def get(self, address: str, headers: dict[str, str] | None = None) -> Json:
        return self._get(self._graph_url(address), self.graph_host, headers)

    def pages(self, first: Json, headers: dict[str, str] | None = None) -> Iterator[Json]:
        return paginate(PROVIDER, first, lambda page: page.get("@odata.nextLink"), lambda url: self.get(url, headers))

    def values(self, first: Json | str) -> Iterator[Json]:
        """Yield all of a collection, given its address or its first page."""
        pages = self.pages(self.get(first) if isinstance(first, str) else first)
        return (value for page in pages for value in values_of(page))

    def get_each(self, addresses: Sequence[str]) -> list[Json | Refused]:
        """Ask for many things in few round trips. Each answer has its own status, and may be a rate limit too."""
        batches = (addresses[start : start + BATCH_SIZE] for start in range(0, len(addresses), BATCH_SIZE))
        return [answer for batch in batches for answer in self._batch(batch)]

    def sharepoint_values(self, site_url: str, address: str) -> Iterator[Json]:
        """Yield a collection from a site's own API, which takes only tokens that were got with a certificate."""
        host, headers = urlsplit(site_url).netloc, {"Accept": "application/json;odata=nometadata"}

        def get(url: str) -> Json:
            return self._get(self._on_host(url, host), host, headers)

        pages = paginate(PROVIDER, get(f"{site_url}/_api/{address}"), lambda page: page.get("odata.nextLink"), get)
        return (value for page in pages for value in values_of(page))

    def open_download(self, address: str) -> requests.Response:
        """The address that Graph redirects to is a credential. It must get no token, and must not be encoded again."""
        response = self._send("GET", self._graph_url(address), self.graph_host, stream=True)
        if response.is_redirect:
            response.close()
            request = self._session.prepare_request(requests.Request("GET", location := response.headers["Location"]))
            request.url = location
            response = self._session.send(request, stream=True, timeout=TIMEOUT, verify=self._session.verify)
            if response.status_code != 200:
                response.close()
                raise Interrupted(f"A download's address answers HTTP {response.status_code}. Run again later.")
        return response

    def close(self) -> None:
        self._session.close()

    def _batch(self, addresses: Sequence[str]) -> list[Json | Refused]:
        parts = {str(number): {"id": str(number), "method": "GET", "url": url} for number, url in enumerate(addresses)}
        answers: dict[str, Json] = {number: {"status": 429} for number in parts}
        for _ in range(MAX_BATCH_ROUNDS):
            if not (wanted := [parts[number] for number, one in answers.items() if _may_pass(one["status"])]):
                break
            batch = self._json("POST", self._graph_url("/$batch"), self.graph_host, json={"requests": wanted})
            for one in batch.get("responses", []):
                answers[one["id"]] = one
                if _may_pass(one["status"]):
                    headers = requests.structures.CaseInsensitiveDict(one.get("headers") or {})
                    self._adapter.pause(float(headers.get("Retry-After", 0)))
        if any(one["status"] == 429 for one in answers.values()):
            raise Interrupted(f"{PROVIDER} keeps limiting our requests. Run again later.")
        return [
            one["body"] if one["status"] == 200 else Refused(one["status"], one.get("body")) for one in answers.values()
        ]

    def _get(self, url: str, host: str, headers: dict[str, str] | None) -> Json:
        """Some drives answer 500 for good. That is their own fault if Graph still answers for something else."""
        try:
            return self._json("GET", url, host, headers=headers)
        except Interrupted as error:
            with suppress(Refused):
                self._json("GET", self._graph_url("/sites/root?$select=id"), self.graph_host)
            raise Refused(500, None) from error

    @stamina.retry(on=_NotJson, attempts=3)
    def _json(self, method: str, url: str, host: str, **options: Any) -> Json:
        if (response := self._send(method, url, host, **options)).is_redirect:
            raise Refused(response.status_code, None)
        if not (isinstance(body := _parsed(response), dict) and body):
            raise _NotJson(f"{PROVIDER} keeps giving empty or broken answers. Run again later.")
        return body

    def _send(
        self, method: str, url: str, host: str, headers: dict[str, str] | None = None, **options: Any
    ) -> requests.Response:
        token = None
        for _ in range(2):  # A token can be withdrawn, or expire on its way.
            token = self.tokens.for_host(host, refused=token)
            signed = {"Authorization": f"Bearer {token}", **(headers or {})}
            if (response := self._session.request(method, url, headers=signed, **options)).status_code != 401:
                break
        if response.status_code == 401 and host == self.graph_host:
            raise SourceError(f"{PROVIDER} does not accept the app's token. Check `cloud`, and the app's permissions.")
        if not response.ok:
            raise Refused(response.status_code, _parsed(response))
        return response

    def _graph_url(self, address: str) -> str:
        is_relative = address.startswith("/")
        return f"https://{self.graph_host}/v1.0{address}" if is_relative else self._on_host(address, self.graph_host)

    def _on_host(self, url: str, host: str) -> str:
        """A token goes only to the host that it is for, whatever link an answer has."""
        if not url.startswith((f"https://{host}/", *([f"{self._endpoint}/"] if self._endpoint else []))):
            raise SourceError(f"{PROVIDER} gave a link to a host other than {host}. Check `cloud`.")
        return url


def values_of(page: Json) -> list[Json]:
    if not isinstance(values := page.get("value"), list):
        raise Interrupted(f"{PROVIDER} gave a listing with no entries in it, not even an empty list. Run again later.")
    return values


def _may_pass(status: int) -> bool:
    return status == 429 or status >= 500


def _parsed(response: requests.Response) -> object:
    try:
        return response.json()
    except requests.JSONDecodeError:
        return None
