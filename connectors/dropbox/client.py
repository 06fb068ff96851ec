"""Gives signed-in clients of Dropbox's SDK, and translates their errors into ours."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from json import JSONDecodeError
from typing import Any

import dropbox
from dropbox.common import PathRoot
from dropbox.exceptions import ApiError, AuthError, BadInputError, HttpError, PathRootError
from stone.backends.python_rsrc.stone_validators import ValidationError

from connectors import Interrupted, NotSignedIn, SourceError
from connectors.dropbox.errors import BadRequest, Refused, RouteError
from connectors.dropbox.paths import is_within
from connectors.dropbox.session import Session
from connectors.dropbox.settings import DropboxSettings
from connectors.http import TIMEOUT
from connectors.toolkit.oauth import SIGN_IN_AGAIN
from connectors.toolkit.settings import secret_value

REFUSED_USER_CODES = ("invalid_select_admin", "invalid_select_user", "user_suspended")
"""The errors which mean that the token works, but not for the member whom the request selects."""


@dataclass(frozen=True)
class Account:
    """The user whose token we hold or, for a team's token, the member whom we act for."""

    email: str
    root: str
    """The namespace at which paths start: the team space if there is one, and otherwise `home`."""
    home: str
    """The namespace of the account's own folder."""
    home_path: str | None
    admin_id: str | None
    """The admin's member id if the token is a team's, and otherwise None."""

    def is_in_home(self, path: str) -> bool:
        return is_within(path, self.home_path)


class Client:
    """Keeps one SDK client for each user and namespace that we act in. Use each in a `with` block."""

    def __init__(self, settings: DropboxSettings) -> None:
        if not settings.refresh_token:
            raise NotSignedIn("There is no `refresh_token`.")
        self._settings = settings
        self._team = dropbox.DropboxTeam(**(options := _options(settings)))
        self._user = dropbox.Dropbox(**options)
        self._clients: dict[str, Any] = {}
        self._account: Account | None = None
        self._lock = threading.RLock()

    @property
    def account(self) -> Account:
        with self._lock:
            return self._account or self.find_account()

    def find_account(self) -> Account:
        """Fetch the account again, since it gets a new root when its team gets a team space."""
        with self._lock, _translating_errors():
            admin_id = self._account.admin_id if self._account else None
            if not admin_id:
                try:
                    found = self._user.users_get_current_account()
                except BadInputError:  # A team's token gets this answer when it selects no member.
                    admin_id = self._team.team_token_get_authenticated_admin().admin_profile.team_member_id
            if admin_id:
                self._team.check_and_refresh_access_token()  # Otherwise each copy of the client would renew it.
                found = self._team.as_user(admin_id).users_get_current_account()
            self._account = _account(found, admin_id)
            self._clients.clear()
            return self._account

    def account_of(self, member_id: str) -> Account:
        with self.as_member(member_id) as sdk:
            return _account(sdk.users_get_current_account(), None)

    @property
    def lists_as_admin(self) -> bool:
        """Whether we list with admin rights. They reach members' own folders, so only the settings can ask for that."""
        account, path = self.account, self._settings.path
        return bool(account.admin_id and (self._settings.whole_team or (path and not account.is_in_home(path))))

    def sdk(self, namespace: str | None = None) -> AbstractContextManager[Any]:
        """Return the client for listing and reading, in the account's root or in another of the team's namespaces."""
        if not namespace:
            return self.as_admin() if self.lists_as_admin else self.as_user()
        return self._cached(
            f"namespace {namespace}", lambda: self._admin().with_path_root(PathRoot.namespace_id(namespace))
        )

    def as_user(self) -> AbstractContextManager[Any]:
        """Return a client in the account's root, with no more rights than its memberships give."""
        return self._cached("user", lambda: self._in_root(self._plain_user()))

    def as_admin(self) -> AbstractContextManager[Any]:
        """Return a client in the account's root, with admin rights."""
        return self._cached("admin", lambda: self._in_root(self._admin()))

    def as_member(self, member_id: str) -> AbstractContextManager[Any]:
        """Return a client that acts as another member of the team."""
        return self._cached(f"member {member_id}", lambda: self._team.as_user(member_id))

    @contextmanager
    def team(self) -> Iterator[Any]:
        """Give the client for the routes that concern the whole team."""
        with _translating_errors():
            yield self._team

    @contextmanager
    def _cached(self, key: str, create: Callable[[], Any]) -> Iterator[Any]:
        with _translating_errors():
            with self._lock:  # Left to itself, the SDK renews its token once in every thread.
                sdk = self._clients[key] = self._clients.get(key) or create()
                sdk.check_and_refresh_access_token()
            yield sdk

    def _plain_user(self) -> Any:
        admin_id = self.account.admin_id
        return self._team.as_user(admin_id) if admin_id else self._user

    def _admin(self) -> Any:
        return self._team.as_admin(self.account.admin_id)

    def _in_root(self, sdk: Any) -> Any:
        """Make a client's paths start at the root. Dropbox's default, the home folder, would omit team folders."""
        account = self.account
        return sdk if account.root == account.home else sdk.with_path_root(PathRoot.root(account.root))


def _account(found: Any, admin_id: str | None) -> Account:
    roots = found.root_info
    home_path = getattr(roots, "home_path", None)
    return Account(found.email, roots.root_namespace_id, roots.home_namespace_id, home_path, admin_id)


def _options(settings: DropboxSettings) -> dict[str, Any]:
    return {
        "app_key": settings.app_key,
        "app_secret": secret_value(settings.app_secret),
        "oauth2_refresh_token": secret_value(settings.refresh_token),
        "session": Session(settings),
        "timeout": TIMEOUT,
    }


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        raise RouteError(*_tags(error.error)) from error
    except AuthError as error:
        if error.error.is_missing_scope():
            scope = error.error.get_missing_scope().required_scope
            raise SourceError(
                f"The Dropbox app lacks the scope {scope}. Add it in the App Console. {SIGN_IN_AGAIN}."
            ) from error
        code = "/".join(_tags(error.error))
        message = f"Dropbox refused our token ({code}). {SIGN_IN_AGAIN}."
        raise (Refused(message, code) if code in REFUSED_USER_CODES else SourceError(message)) from error
    except PathRootError as error:
        message = "The Dropbox account's root, or a team's folder, has just changed. Run again."
        raise Refused(message, next(_tags(error.error))) from error
    except BadInputError as error:
        # Its text is not repeated, since it can quote the Authorization header.
        raise BadRequest(
            "Dropbox did not accept a request (HTTP 400). Check `path`, and that the app has Full Dropbox access "
            "and the scopes that the guide lists.",
            "HTTP 400",
        ) from error
    except HttpError as error:
        raise SourceError(f"Dropbox answered HTTP {error.status_code}. Check any proxy and run again.") from error
    except (JSONDecodeError, ValidationError) as error:
        raise Interrupted("Dropbox's answer is garbled. Check any proxy and run again.") from error


def _tags(union: Any) -> Iterator[str]:
    """Yield the tags of nested unions, outermost first. The SDK has no public way to read an unknown tag."""
    while hasattr(union, "_tag"):
        yield union._tag
        union = union._value
