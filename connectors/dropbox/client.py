"""The SDK, signed in and with its errors put into our words."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dropbox
from dropbox.common import PathRoot
from dropbox.exceptions import ApiError, AuthError, BadInputError, HttpError, PathRootError

from connectors import NotSignedIn, SourceError
from connectors.dropbox.session import Session
from connectors.dropbox.settings import DropboxSettings
from connectors.http import TIMEOUT

AGAIN = "sign in again with `docferry auth SOURCE`"


class RouteError(SourceError):
    """Dropbox understood a request and turned it down."""

    def __init__(self, *tags: str) -> None:
        super().__init__(f"Dropbox turned a request down ({'/'.join(tags)}).")
        self.tags = tags


class BadRequest(SourceError):
    """Dropbox did not accept a request's arguments, or this kind of token for it."""


@dataclass(frozen=True)
class Account:
    """The user whose token we hold or, for a team's token, the administrator who granted it."""

    email: str
    root: str
    home: str
    admin_id: str | None


class Client:
    def __init__(self, settings: DropboxSettings) -> None:
        if not settings.refresh_token:
            raise NotSignedIn("There is no `refresh_token`.")
        self._team = dropbox.DropboxTeam(**(options := _options(settings)))
        self._user = dropbox.Dropbox(**options)
        self._views: dict[str | None, Any] = {}
        self._account: Account | None = None
        self._lock = threading.RLock()

    @property
    def account(self) -> Account:
        with self._lock:
            return self._account or self.find_account()

    def find_account(self) -> Account:
        """Ask afresh, since an account gets a new root when its team gets a team space."""
        with self._lock, _translated():
            admin_id = self._account.admin_id if self._account else None
            try:
                found = self._user.users_get_current_account()
            except BadInputError:  # As a team's token is answered until it says whom it acts for.
                admin_id = self._team.team_token_get_authenticated_admin().admin_profile.team_member_id
                self._user = self._team.as_admin(admin_id)
                found = self._user.users_get_current_account()
            roots = found.root_info
            self._account = Account(found.email, roots.root_namespace_id, roots.home_namespace_id, admin_id)
            self._views.clear()
            return self._account

    @contextmanager
    def sdk(self, namespace: str | None = None) -> Iterator[Any]:
        """Paths start at this namespace, or else at the account's root. Dropbox's default would omit team folders."""
        with _translated():
            with self._lock:  # Left to itself, the SDK renews its token once in every thread.
                view = self._views[namespace] = self._views.get(namespace) or self._view(namespace)
                view.check_and_refresh_access_token()
            yield view

    @contextmanager
    def team(self) -> Iterator[Any]:
        with _translated():
            yield self._team

    def _view(self, namespace: str | None) -> Any:
        account = self.account
        if namespace:
            return self._user.with_path_root(PathRoot.namespace_id(namespace))
        return self._user if account.root == account.home else self._user.with_path_root(PathRoot.root(account.root))


def _options(settings: DropboxSettings) -> dict[str, Any]:
    return {
        "app_key": settings.app_key,
        "app_secret": settings.app_secret and settings.app_secret.get_secret_value(),
        "oauth2_refresh_token": settings.refresh_token and settings.refresh_token.get_secret_value(),
        "session": Session(settings),
        "timeout": TIMEOUT,
    }


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        raise RouteError(*_tags(error.error)) from error
    except AuthError as error:
        if error.error.is_missing_scope():
            scope = error.error.get_missing_scope().required_scope
            raise SourceError(
                f"The Dropbox app lacks the scope {scope}. Add it in the App Console, then {AGAIN}."
            ) from error
        raise SourceError(f"Dropbox refused our token ({'/'.join(_tags(error.error))}): {AGAIN}.") from error
    except PathRootError as error:
        raise SourceError("The Dropbox account's root, or a team's folder, has just changed. Run again.") from error
    except BadInputError as error:
        # Its text is not repeated, since it can quote the Authorization header.
        raise BadRequest(
            "Dropbox did not accept a request (HTTP 400). Check `path`, and that the app has Full Dropbox access "
            "and the scopes that the guide lists."
        ) from error
    except HttpError as error:
        raise SourceError(f"Dropbox answered HTTP {error.status_code}. Check any proxy and run again.") from error


def _tags(union: Any) -> Iterator[str]:
    """The tags of nested unions, outermost first. The SDK has no public way to ask for a tag it may not know."""
    while hasattr(union, "_tag"):
        yield union._tag
        union = union._value
