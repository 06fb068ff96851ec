"""Loads the file that `credentials_file` names."""

import json
from pathlib import Path
from typing import Any

from google.auth.credentials import Credentials
from google.oauth2 import credentials as authorized_user
from google.oauth2 import service_account

from connectors import NotSignedIn, SetupError

READ_DRIVE = "https://www.googleapis.com/auth/drive.readonly"
READ_DIRECTORY = [f"https://www.googleapis.com/auth/admin.directory.{part}.readonly" for part in ("user", "group")]
TOKEN_URI = "https://oauth2.googleapis.com/token"
REMEDY = "`credentials_file` must be the JSON file of a service account's key or of an authorized user."


def read_json(path: Path) -> Any:
    """Return the content of a credentials file, or raise `SetupError` with the remedy."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read {path} ({error.strerror}). {REMEDY}") from error
    except ValueError as error:
        raise SetupError(f"{path} is not JSON. {REMEDY}") from error


def load_credentials(path: Path | None) -> tuple[Credentials, str]:
    """Return the credentials in a file, and a text that identifies their account. That text can be a secret."""
    if path is None:
        raise NotSignedIn("There is no `credentials_file`.")
    match info := read_json(path):
        case {"type": "service_account", "client_email": str(email), "private_key": str(), "token_uri": str()}:
            try:
                return service_account.Credentials.from_service_account_info(info, scopes=[READ_DRIVE]), email
            except ValueError as error:
                raise SetupError(f"The private key in {path} is damaged. Download a new key.") from error
        case {"refresh_token": str(token), "client_id": str(client_id), "client_secret": str(secret)}:
            # We avoid from_authorized_user_info, because it ignores token_uri.
            user = authorized_user.Credentials(
                None,
                refresh_token=token,
                client_id=client_id,
                client_secret=secret,
                token_uri=info.get("token_uri") or TOKEN_URI,
                quota_project_id=info.get("quota_project_id"),
            )
            return user, token
        case {"installed": _} | {"web": _}:
            raise NotSignedIn(f"{path} describes an OAuth client, to which nobody has signed in yet.")
    raise SetupError(f"{path} has neither a whole service account key nor a refresh token with its client. {REMEDY}")
