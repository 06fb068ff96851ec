"""Google's sign-in for an installed application."""

import json
import os
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from wsgiref.simple_server import WSGIRequestHandler, make_server

from google_auth_oauthlib.flow import Flow
from oauthlib.oauth2 import OAuth2Error

from connectors import Dialog, SetupError, SourceError
from connectors.google_drive.api.client import Json
from connectors.google_drive.api.credentials import READ_DRIVE, read_json
from connectors.http import TIMEOUT

AUTH_URI = "https://accounts.google.com/o/oauth2/auth"
TOKEN_URI = "https://oauth2.googleapis.com/token"


def sign_in(credentials_file: Path | None, dialog: Dialog) -> str:
    """Return the text of an authorized user's file."""
    if not (credentials_file and credentials_file.exists()):
        answer = dialog.ask("Path of the OAuth client's JSON file, as the Google Cloud console downloads it")
        credentials_file = Path(os.path.expanduser(answer.strip().strip("'\"")))
    client = _oauth_client(credentials_file)
    if urlsplit(client["token_uri"]).hostname == "127.0.0.1":  # A gateway on this machine needs no TLS.
        os.environ["OAUTHLIB_INSECURE_TRANSPORT"] = "1"
    flow = Flow.from_client_config({"installed": client}, scopes=[READ_DRIVE], autogenerate_code_verifier=True)
    code = _consent(flow, dialog)
    os.environ["OAUTHLIB_RELAX_TOKEN_SCOPE"] = "1"  # Or it raises when Google adds scopes that were granted earlier.
    try:
        token = flow.fetch_token(code=code, timeout=TIMEOUT)
    except (OAuth2Error, OSError) as error:
        cause = error.error if isinstance(error, OAuth2Error) else type(error).__name__
        raise SourceError(f"Google did not exchange the code ({cause}). Start again.") from error
    if READ_DRIVE not in token.get("scope", [READ_DRIVE]) or "refresh_token" not in token:
        raise SourceError("Google granted no lasting access to Drive. Start again, and tick the box for Drive.")
    return json.dumps({"type": "authorized_user", **client, "refresh_token": token["refresh_token"]}, indent=2)


def _oauth_client(path: Path) -> Json:
    info = read_json(path)
    match info.get("installed", info) if isinstance(info, dict) else None:
        case {"type": "service_account"}:
            raise SetupError(f"{path} is a service account's key, which needs no sign-in. Run `docferry check`.")
        case {"client_id": str(client_id), "client_secret": str(secret), **rest}:
            addresses = {"auth_uri": rest.get("auth_uri", AUTH_URI), "token_uri": rest.get("token_uri", TOKEN_URI)}
            return {"client_id": client_id, "client_secret": secret, **addresses}
    raise SetupError(f"{path} does not describe an OAuth client of the type Desktop app. Create one, and download it.")


def _consent(flow: Any, dialog: Dialog) -> str:
    """The code comes to a port of ours or, from a browser on another machine, in an address that is pasted."""
    answers: SimpleQueue[str] = SimpleQueue()

    def receive(environ: Json, start_response: Any) -> list[bytes]:
        start_response("200 OK", [("Content-Type", "text/plain")])
        if dict(parse_qsl(environ["QUERY_STRING"])).get("state") == state:
            answers.put(environ["QUERY_STRING"])
        return [b"You can close this page and return to docferry."]

    def ask() -> None:
        try:
            answers.put(urlsplit(dialog.ask("Or paste the address that the browser ends up at").strip()).query)
        except SetupError:  # There is no input, so only the browser can answer.
            return

    with make_server("127.0.0.1", 0, receive, handler_class=_QuietHandler) as server:
        flow.redirect_uri = f"http://127.0.0.1:{server.server_port}/"
        address, state = flow.authorization_url(prompt="consent")
        dialog.say(f"Open this address, and allow the app to read your Drive:\n\n{address}\n")
        dialog.say("A browser on this machine comes back by itself.")
        for wait in (server.serve_forever, ask):
            threading.Thread(target=wait, daemon=True).start()
        answer = dict(parse_qsl(answers.get()))
        server.shutdown()
    if "error" in answer:
        raise SourceError(f"Google did not sign you in ({answer['error']}). Start again.")
    if answer.get("state") != state or "code" not in answer:
        raise SetupError("That address is not the answer to this sign-in. Start again, and paste all of it.")
    return answer["code"]


class _QuietHandler(WSGIRequestHandler):
    timeout = 5  # Browsers open connections ahead that they never use.

    def log_message(self, *_: Any) -> None:
        """The request line holds the code."""
