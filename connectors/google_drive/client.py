"""Drive's API, signed in and with its errors put into our words."""

from collections.abc import Callable, Iterator
from typing import Any

import requests
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import AuthorizedSession, Request
from googleapiclient.discovery import build
from googleapiclient.http import HttpRequest, build_http

from connectors import Interrupted, SourceError
from connectors.http import TIMEOUT, PatientAdapter

Json = dict[str, Any]

RATE_LIMITS = {"userRateLimitExceeded", "rateLimitExceeded"}
REMEDIES = {
    "accessNotConfigured": "Enable the Google Drive API in the credentials' Cloud project.",
    "insufficientPermissions": "Sign in again, and grant the drive.readonly scope.",
    "domainPolicy": "Allow Drive apps in the Google Workspace admin console.",
    "dailyLimitExceeded": "Raise the Cloud project's quota, or run again tomorrow.",
}


class Refusal(SourceError):
    """Drive turned down one request, for a reason that concerns only what it asked for."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Google Drive turned a request down (HTTP {status}, {reason}).")
        self.status = status
        self.reason = reason


class Client:
    """Google's client builds each request, but we send it: its own transport neither streams nor is thread-safe."""

    def __init__(self, credentials: Credentials, endpoint: str | None) -> None:
        options = {"api_endpoint": f"{endpoint.rstrip('/')}/drive/v3/"} if endpoint else None
        service = build("drive", "v3", http=build_http(), client_options=options, cache_discovery=False)
        self.files, self.drives, self.changes = service.files(), service.drives(), service.changes()

        adapter = PatientAdapter("Google Drive", lambda answer: not answer.ok and _reason(answer) in RATE_LIMITS)
        sign_in = requests.Session()
        self._session = AuthorizedSession(credentials, auth_request=Request(sign_in))
        adapter.serve(sign_in)
        adapter.serve(self._session)

    def send(self, request: HttpRequest, *, stream: bool = False) -> requests.Response:
        try:
            response: requests.Response = self._session.request(
                request.method, request.uri, request.body, request.headers, timeout=TIMEOUT, stream=stream
            )
        except GoogleAuthError as error:
            raise SourceError(
                f"Google rejected `credentials_file` ({str(error.args[0]).partition(':')[0][:60]}). "
                "Sign in again or create a new key, and check this machine's clock."
            ) from error
        if response.ok:
            return response
        reason = _reason(response)
        if response.status_code == 401:
            raise SourceError("Google Drive does not accept our token. Sign in again, or create a new key.")
        if reason is None:
            raise SourceError(
                f"The answer (HTTP {response.status_code}) is not Google Drive's. Check `endpoint` and any proxy."
            )
        if reason in REMEDIES:
            raise SourceError(f"Google Drive refuses all requests ({reason}). {REMEDIES[reason]}")
        raise Refusal(response.status_code, reason)

    def get(self, request: HttpRequest) -> Json:
        try:
            answer: Json = self.send(request).json()
        except ValueError as error:
            raise Interrupted("The answer is not Google Drive's. Check `endpoint` and any proxy.") from error
        return answer

    def pages(self, method: Callable[..., HttpRequest], **parameters: Any) -> Iterator[Json]:
        """Pages can be short or empty: only the lack of a token ends a list."""
        while True:
            page = self.get(method(**parameters))
            yield page
            if not page.get("nextPageToken"):
                return
            parameters["pageToken"] = page["nextPageToken"]


def _reason(response: requests.Response) -> str | None:
    try:
        error = response.json()["error"]
        return str(error["errors"][0]["reason"] if error.get("errors") else error["code"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
