"""Sends signed-in requests to Google's APIs, and translates their errors into ours."""

import math
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any, Self

import httplib2
import requests
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import AuthorizedSession, Request
from google.oauth2 import service_account
from googleapiclient.discovery import build
from googleapiclient.errors import Error as GoogleApiError
from googleapiclient.http import BatchHttpRequest, HttpRequest, build_http

from connectors import Interrupted, SetupError, SourceError
from connectors.google_drive.api.batches import batched_answer
from connectors.google_drive.api.credentials import READ_DIRECTORY, READ_DRIVE, load_credentials
from connectors.google_drive.api.errors import DriveDisabled, RequestRefused, SignInRefused
from connectors.google_drive.settings import DriveSettings
from connectors.http import TIMEOUT, AnswerTooLarge, PatientAdapter
from connectors.toolkit.oauth import SIGN_IN_AGAIN
from connectors.toolkit.paging import paginate
from connectors.toolkit.settings import base_url

Json = dict[str, Any]

OWN_ACCOUNT = ""
"""Stands for the account that the credentials belong to, in place of a delegated user's address."""
NOT_DRIVE = "The answer is not Google Drive's. Check `endpoint` and any proxy."
MAX_ANSWER_SIZE = 4_000_000
RATE_LIMITS = {"userRateLimitExceeded", "rateLimitExceeded", "quotaExceeded"}
REMEDIES = {
    "accessNotConfigured": "Enable the Google Drive API, and for `admin` the Admin SDK API, in the Cloud project.",
    "insufficientPermissions": "Run `docferry auth SOURCE` again, and grant the drive.readonly scope.",
    "domainPolicy": "Allow Drive apps in the Google Workspace admin console.",
    "dailyLimitExceeded": "Raise the Cloud project's quota, or run again tomorrow.",
}


class Client:
    """Holds the credentials, the request builders of Google's client, and a session for each user whom we act as.

    Google's client builds each request, but we send it, since its own transport neither streams nor is thread-safe.
    """

    def __init__(self, settings: DriveSettings) -> None:
        self._credentials, self.account = load_credentials(settings.credentials_file)
        if (settings.delegates or settings.admin) and not isinstance(self._credentials, service_account.Credentials):
            raise SetupError("`admin` and `users` need a service account with domain-wide delegation.")
        self._endpoint = base_url(settings.endpoint)
        drive = partial(_resource, "drive", "v3", self._endpoint and f"{self._endpoint}/drive/v3/")
        self.files, self.drives, self.changes = drive("files"), drive("drives"), drive("changes")
        self.permissions, self._about = drive("permissions"), drive("about")
        self._resource_keys = {folder: key for folder, key in settings.folder_keys.items() if key}

        self._adapter = PatientAdapter("Google Drive", _is_rate_limit, MAX_ANSWER_SIZE)
        self._sign_in = requests.Session()
        self._adapter.serve(self._sign_in)
        self._sessions: dict[tuple[str, bool], UserSession] = {}
        self._users: dict[str, Json] = {}
        self._lock = threading.Lock()

    def directory(self, resource: str) -> Any:
        """Return the request builder for the directory's `users` or `groups`."""
        return _resource("admin", "directory_v1", self._endpoint and f"{self._endpoint}/", resource)

    def address_of(self, viewer: str) -> str:
        """Return a viewer's email address."""
        if isinstance(self._credentials, service_account.Credentials):
            return viewer or self.account.lower()
        return str(self._user(viewer).get("emailAddress", "")).lower()

    def permission_id_of(self, viewer: str) -> str | None:
        """Return the id that a viewer's own permission has on any file."""
        return self._user(viewer).get("permissionId")

    def acting_as(self, user: str, *, for_directory: bool = False) -> "UserSession":
        """Return the session that sends requests as this user."""
        with self._lock:
            if (user, for_directory) not in self._sessions:
                scopes, credentials = READ_DIRECTORY if for_directory else [READ_DRIVE], self._credentials
                remedy = f"{SIGN_IN_AGAIN} or make a new key, and check this machine's clock."
                if user and isinstance(credentials, service_account.Credentials):
                    credentials = credentials.with_subject(user).with_scopes(scopes)
                    remedy = f"Check that {user} is active, and that domain-wide delegation grants {','.join(scopes)}"
                http = AuthorizedSession(credentials, auth_request=Request(self._sign_in), max_refresh_attempts=1)
                self._adapter.serve(http)
                self._sessions[user, for_directory] = UserSession(user, http, remedy, self._resource_keys)
            return self._sessions[user, for_directory]

    def _user(self, viewer: str) -> Json:
        if viewer not in self._users:
            about = self.acting_as(viewer).get(self._about.get(fields="user(emailAddress,permissionId)"))
            self._users[viewer] = about["user"]
        return self._users[viewer]


@lru_cache(maxsize=32)
def _resource(api: str, version: str, url: str | None, name: str) -> Any:
    """Return the request builder for one of an API's resources. It holds no credentials, and is slow to make."""
    return getattr(_service(api, version, url), name)()


@lru_cache(maxsize=8)
def _service(api: str, version: str, url: str | None) -> Any:
    options = {"api_endpoint": url} if url else None
    return build(api, version, http=build_http(), client_options=options, cache_discovery=False)


class _CheckedJson(Json):
    """An answer in which a missing key is an error that says the answer is not Drive's."""

    def __missing__(self, key: str) -> Any:
        raise Interrupted(NOT_DRIVE)


@dataclass(frozen=True)
class UserSession:
    """Sends requests as one user."""

    _user: str
    _http: AuthorizedSession
    _sign_in_remedy: str
    _resource_keys: Mapping[str, str] = field(repr=False)

    def with_key(self, file_id: str, resource_key: str | None) -> Self:
        """Return a session that also sends this resource key, which an item that is shared only by link needs."""
        return replace(self, _resource_keys={**self._resource_keys, file_id: resource_key}) if resource_key else self

    def get(self, request: HttpRequest) -> Json:
        """Send a request, and return its JSON answer."""
        if (answer := batched_answer(self, request)) is not None:
            return _CheckedJson(answer)
        try:
            return _CheckedJson(self.fetch(request.uri, stream=False).json(object_hook=_permission_interner()))
        except (ValueError, TypeError) as error:
            raise Interrupted(NOT_DRIVE) from error

    @property
    def identity(self) -> Hashable:
        return id(self._http), frozenset(self._resource_keys.items())

    def get_batch(self, parts: Sequence[HttpRequest]) -> dict[str, Json]:
        """Send requests in one round trip. Those that fail in any way are left out."""
        answers: dict[str, Json] = {}

        def keep(number: str, answer: object, error: Exception | None) -> None:
            if isinstance(answer, dict) and not error:
                answers[parts[int(number)].uri] = answer

        def send(url: str, method: str, body: str, headers: dict[str, str]) -> tuple[httplib2.Response, bytes]:
            response = self._send(method, url, headers, data=body.encode())
            return httplib2.Response({**response.headers, "status": response.status_code}), response.content

        batch = BatchHttpRequest(keep, parts[0].uri.partition("/drive/v3/")[0] + "/batch/drive/v3")
        for number, request in enumerate(parts):
            batch.add(request, request_id=str(number))
        with suppress(SourceError, GoogleApiError, LookupError, ValueError):
            batch.execute(SimpleNamespace(request=send))
        return answers

    def pages(self, method: Callable[..., HttpRequest], **parameters: Any) -> Iterator[Json]:
        """Yield every page of a listing.

        Each file in a page repeats its folder's members, so a page can be too large. It is then asked for again with
        fewer files, and later pages grow back slowly.
        """
        full_size = parameters.get("pageSize")

        def fetch_page() -> Json:
            while True:
                try:
                    return self.get(method(**parameters))
                except AnswerTooLarge:
                    if (size := parameters.get("pageSize", 1)) == 1:
                        raise
                    parameters["pageSize"] = math.ceil(size / 4)

        def fetch_next(token: str) -> Json:
            parameters["pageToken"] = token
            if full_size:
                parameters["pageSize"] = min(math.ceil(parameters["pageSize"] * 9 / 8), full_size)
            return fetch_page()

        yield from paginate("Google", fetch_page(), lambda page: page.get("nextPageToken"), fetch_next)

    def fetch(self, url: str, *, stream: bool = True) -> requests.Response:
        """Send a GET request to the API, and raise if it is refused."""
        response = self.fetch_unchecked(url, stream=stream)
        if response.ok:
            return response
        reason = _reason(response)
        if response.status_code == 401:
            raise DriveDisabled(f"Google Drive does not accept our token. {self._sign_in_remedy}")
        if reason is None:
            raise SourceError(
                f"The answer (HTTP {response.status_code}) is not Google Drive's. Check `endpoint` and any proxy."
            )
        if reason in REMEDIES:
            error = DriveDisabled if reason == "domainPolicy" else SourceError
            whose = f" as {self._user}" if self._user else ""
            raise error(f"Google refuses all requests{whose} ({reason}). {REMEDIES[reason]}")
        raise RequestRefused(response.status_code, reason)

    def fetch_unchecked(self, url: str, *, stream: bool = True) -> requests.Response:
        """Send a GET request and return the answer whatever its status, for addresses outside the API."""
        return self._send("GET", url, {}, stream=stream)

    def _send(self, method: str, url: str, headers: dict[str, str], **options: Any) -> requests.Response:
        keys = ",".join(map("/".join, self._resource_keys.items()))
        headers = headers | ({"X-Goog-Drive-Resource-Keys": keys} if keys else {})
        try:
            response: requests.Response = self._http.request(method, url, headers=headers, timeout=TIMEOUT, **options)
        except GoogleAuthError as error:
            cause = str(error.args[0]).partition(":")[0][:60]
            raise SignInRefused(f"Google rejected `credentials_file` ({cause}). {self._sign_in_remedy}") from error
        except requests.RequestException as error:
            raise Interrupted(
                f"A request to Google Drive failed ({type(error).__name__}). Check the network and any proxy."
            ) from error
        return response


def entries_of(page: Json, name: str) -> list[Json]:
    """Return the entries of a page, which must have been asked for with the field `kind`.

    Only that field tells an empty list from a garbled answer, which must delete nothing.
    """
    entries: list[Json] = page.get(name, []) if "kind" in page else page[name]
    return entries


def _permission_interner() -> Callable[[Json], Json]:
    """Return an `object_hook` that keeps one copy of equal permissions, since each file repeats its folder's."""
    known: dict[str, Json] = {}
    return lambda value: known.setdefault(repr(value), value) if "role" in value else value


def _is_rate_limit(response: requests.Response) -> bool:
    return not response.ok and _reason(response) in RATE_LIMITS


def _reason(response: requests.Response) -> str | None:
    try:
        error = response.json()["error"]
        return str(error["errors"][0]["reason"] if error.get("errors") else error["code"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
