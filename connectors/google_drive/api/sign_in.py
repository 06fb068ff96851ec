"""Google's sign-in for a desktop app, for `docferry auth`."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from google_auth_oauthlib.flow import Flow
from oauthlib.oauth2 import OAuth2Error

from connectors import Dialog, SetupError, SourceError
from connectors.google_drive.api.client import Json
from connectors.google_drive.api.credentials import READ_DRIVE, TOKEN_URI, read_json
from connectors.http import TIMEOUT
from connectors.toolkit.oauth import code_from_redirect

AUTH_URI = "https://accounts.google.com/o/oauth2/auth"


def sign_in(credentials_file: Path | None, dialog: Dialog) -> str:
    """Lead a person through the sign-in, and return the content of an `authorized_user` credentials file."""
    if not (credentials_file and credentials_file.exists()):
        answer = dialog.ask("Path of the OAuth client's JSON file, as the Google Cloud console downloads it")
        credentials_file = Path(os.path.expanduser(answer.strip().strip("'\"")))
    client = _oauth_client(credentials_file)
    if urlsplit(client["token_uri"]).hostname == "127.0.0.1":  # A gateway on this machine needs no TLS.
        os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"
    flow = Flow.from_client_config({"installed": client}, scopes=[READ_DRIVE], autogenerate_code_verifier=True)

    def authorize(redirect_uri: str) -> Any:
        flow.redirect_uri = redirect_uri
        return flow.authorization_url(prompt="consent")

    code = code_from_redirect("Google", dialog, authorize)
    os.environ["OAUTHLIB_RELAX_TOKEN_SCOPE"] = "1"  # Google may add scopes that were granted earlier.
    try:
        token = flow.fetch_token(code=code, timeout=TIMEOUT)
    except (OAuth2Error, OSError) as error:
        cause = error.error if isinstance(error, OAuth2Error) else type(error).__name__
        raise SourceError(f"Google did not exchange the code ({cause}). Start again.") from error
    if READ_DRIVE not in token.get("scope", [READ_DRIVE]) or "refresh_token" not in token:
        raise SourceError("Google granted no lasting access to Drive. Start again, and tick the box for Drive.")
    return json.dumps({"type": "authorized_user", **client, "refresh_token": token["refresh_token"]}, indent=2)


def _oauth_client(path: Path) -> Json:
    """Return the OAuth client's id, secret and addresses from its file."""
    info = read_json(path)
    match info.get("installed", info) if isinstance(info, dict) else None:
        case {"type": "service_account"}:
            raise SetupError(f"{path} is a service account's key, which needs no sign-in. Run `docferry check`.")
        case {"client_id": str(client_id), "client_secret": str(secret), **rest}:
            addresses = {"auth_uri": rest.get("auth_uri", AUTH_URI), "token_uri": rest.get("token_uri", TOKEN_URI)}
            return {"client_id": client_id, "client_secret": secret, **addresses}
    raise SetupError(f"{path} does not describe an OAuth client of the type Desktop app. Create one, and download it.")
