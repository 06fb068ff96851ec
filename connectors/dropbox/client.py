"""The SDK, signed in and with its errors put into our words."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import dropbox
import requests
from dropbox.common import PathRoot
from dropbox.exceptions import ApiError, AuthError, BadInputError, HttpError, PathRootError

from connectors import SourceError
from connectors.dropbox.settings import DropboxSettings
from connectors.http import TIMEOUT, PatientAdapter


class RouteError(SourceError):
    """Dropbox understood a request and turned it down."""

    def __init__(self, *tags: str) -> None:
        super().__init__(f"Dropbox turned a request down ({'/'.join(tags)}).")
        self.tags = tags


class BadRequest(SourceError):
    """Dropbox did not accept a request's arguments."""


class _Session(requests.Session):
    """The SDK hard-codes its hosts and takes any 403 or 404 for a route's error. Its session can mend both."""

    def __init__(self, endpoint: str | None) -> None:
        super().__init__()
        self._endpoint = endpoint
        PatientAdapter("Dropbox").serve(self)

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        route = urlsplit(url).path
        response = super().request(method, self._endpoint + route if self._endpoint else url, **options)
        status = response.status_code
        if route == "/oauth2/token" and status in (400, 401):
            raise SourceError(
                "Dropbox rejected `app_key` or `app_secret`. Copy them from the App Console."
                if "invalid_client" in response.text
                else "Dropbox rejected `refresh_token`: it is mistyped, revoked or another app's. Sign in again."
            )
        if status == 403:
            raise SourceError(f"Dropbox forbids {route} (HTTP 403). Check the team's policy for apps, and any proxy.")
        is_json = response.headers.get("Content-Type") == "application/json"
        if status == 404 or (
            status in (200, 401, 409) and not is_json and "Dropbox-API-Result" not in response.headers
        ):
            raise SourceError(
                f"The answer to {route} (HTTP {status}) is not Dropbox's. Check `endpoint` and any proxy."
            )
        return response


class Client:
    def __init__(self, settings: DropboxSettings) -> None:
        self._account = dropbox.Dropbox(
            app_key=settings.app_key,
            app_secret=settings.app_secret and settings.app_secret.get_secret_value(),
            oauth2_refresh_token=settings.refresh_token.get_secret_value(),
            session=_Session(str(settings.endpoint).rstrip("/") if settings.endpoint else None),
            timeout=TIMEOUT,
        )
        self._rooted: Any = None
        self._lock = threading.RLock()

    def find_root(self) -> str:
        """Use the account's root from now on, and return its id. The default, a member's home, omits team folders."""
        with self._lock, self._translated():
            info = self._account.users_get_current_account().root_info
            root: str = info.root_namespace_id
            in_team_space = root != info.home_namespace_id
            self._rooted = self._account.with_path_root(PathRoot.root(root)) if in_team_space else self._account
        return root

    @contextmanager
    def sdk(self) -> Iterator[Any]:
        with self._translated():
            with self._lock:  # Left to itself, the SDK renews its token once in every thread.
                if self._rooted is None:
                    self.find_root()
                self._rooted.check_and_refresh_access_token()
            yield self._rooted

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            raise RouteError(*_tags(error.error)) from error
        except AuthError as error:
            if error.error.is_missing_scope():
                scope = error.error.get_missing_scope().required_scope
                raise SourceError(
                    f"The Dropbox app lacks the scope {scope}. Add it in the App Console, then sign in again."
                ) from error
            raise SourceError(
                f"Dropbox refused our sign-in ({'/'.join(_tags(error.error))}). Sign in again."
            ) from error
        except PathRootError as error:
            raise SourceError("The Dropbox account's root has just changed. Run again.") from error
        except BadInputError as error:
            # Its text is not repeated, since it can quote the Authorization header.
            raise BadRequest(
                "`refresh_token` is for a whole Dropbox team. Use an app with no team scopes."
                if "Dropbox-API-Select-User" in error.message
                else "Dropbox did not accept a request (HTTP 400). Check `path` and the app's scopes."
            ) from error
        except HttpError as error:
            raise SourceError(f"Dropbox answered HTTP {error.status_code}. Check any proxy and run again.") from error


def _tags(union: Any) -> Iterator[str]:
    """The tags of nested unions, outermost first. The SDK has no public way to ask for a tag it may not know."""
    while hasattr(union, "_tag"):
        yield union._tag
        union = union._value
