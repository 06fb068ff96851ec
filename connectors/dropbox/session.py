"""The HTTP session through which Dropbox's SDK sends its requests."""

from typing import Any
from urllib.parse import urlsplit

import requests

from connectors import Interrupted, SourceError
from connectors.dropbox.errors import Refused
from connectors.dropbox.settings import DropboxSettings
from connectors.http import PatientAdapter
from connectors.toolkit.oauth import SIGN_IN_AGAIN
from connectors.toolkit.settings import base_url


class Session(requests.Session):
    """Sends requests to `endpoint`, and raises for answers that the SDK would misread.

    The SDK hard-codes its hosts, and takes any 403 or 404 for one of a route's own errors.
    """

    def __init__(self, settings: DropboxSettings) -> None:
        super().__init__()
        self._endpoint = base_url(settings.endpoint)
        PatientAdapter("Dropbox").serve(self)

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        route = urlsplit(url).path
        response = super().request(method, self._endpoint + route if self._endpoint else url, **options)
        status = response.status_code
        if route == "/oauth2/token" and status in (400, 401):
            raise SourceError(_token_refusal(response, options["data"]["grant_type"]))
        if status == 403:
            message = f"Dropbox forbids {route} (HTTP 403). Check the team's policy for apps, and any proxy."
            is_download = "Dropbox-API-Arg" in options.get("headers", {})  # Then it may concern one file.
            raise Interrupted(message) if is_download else Refused(message, "HTTP 403")
        is_dropbox = (
            response.headers.get("Content-Type") == "application/json" or "Dropbox-API-Result" in response.headers
        )
        if route == "/oauth2/token":
            is_dropbox = '"access_token"' in response.text
        if status == 404 or (status in (200, 401, 409) and not is_dropbox):
            raise SourceError(
                f"The answer to {route} (HTTP {status}) is not Dropbox's. Check `endpoint` and any proxy."
            )
        return response


def _token_refusal(response: requests.Response, grant_type: str) -> str:
    if "invalid_client" in response.text:
        return "Dropbox rejected `app_key` or `app_secret`. Copy them from the App Console."
    if grant_type == "authorization_code":
        return "Dropbox rejected the code: it is mistyped, used or expired. Start again."
    return (
        "Dropbox rejected `refresh_token` as mistyped, revoked or another app's. "
        f"{SIGN_IN_AGAIN}, and remove any `refresh_token` from the configuration."
    )
