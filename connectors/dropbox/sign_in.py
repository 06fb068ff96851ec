"""Dropbox's sign-in, for `docferry auth`."""

from dropbox.oauth import DropboxOAuth2FlowNoRedirect

from connectors import Dialog, SourceError
from connectors.dropbox.session import Session
from connectors.dropbox.settings import DropboxSettings
from connectors.toolkit.oauth import code_from_paste
from connectors.toolkit.settings import secret_value

SCOPES = ["account_info.read", "files.metadata.read", "files.content.read", "sharing.read"]
TEAM_SCOPES = ["team_info.read", "team_data.member", "members.read"]


def sign_in(settings: DropboxSettings, dialog: Dialog, *, team: bool) -> str:
    """Lead a person through the sign-in, and return the refresh token."""
    secret = secret_value(settings.app_secret)
    flow = DropboxOAuth2FlowNoRedirect(
        settings.app_key,
        secret,
        token_access_type="offline",
        scope=SCOPES + TEAM_SCOPES if team or settings.whole_team else SCOPES,
        use_pkce=not secret,
    )
    flow.requests_session = Session(settings)
    code = code_from_paste("Dropbox", dialog, flow.start())
    try:
        token: str = flow.finish(code).refresh_token
    except (ValueError, KeyError, OSError) as error:
        raise SourceError("The answer to our sign-in is not Dropbox's. Check `endpoint` and any proxy.") from error
    return token
