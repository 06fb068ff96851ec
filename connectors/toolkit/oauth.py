"""The part of an OAuth sign-in that involves a person: they allow the app in a browser, and we get a code.

The provider's own library builds the address to open, and exchanges the code for a token.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from connectors.errors import SetupError, SourceError
from connectors.protocol import Dialog

SIGN_IN_AGAIN = "Sign in again with `docferry auth SOURCE`"
"""The remedy for a token that no longer works."""
SHUTDOWN_POLL_INTERVAL = 0.05


def code_from_paste(provider: str, dialog: Dialog, address: str) -> str:
    """Return the authorization code from a provider that shows it on a page, for the person to paste."""
    _show(provider, dialog, address)
    return dialog.ask(f"Paste the code that {provider} shows").strip()


def code_from_redirect(provider: str, dialog: Dialog, authorize: Callable[[str], tuple[str, str]]) -> str:
    """Return the authorization code from a provider that redirects the browser to a port on this machine.

    A browser on another machine cannot reach that port, so the person may paste its last address instead. `authorize`
    takes the redirect URI, and returns the address to open and the `state` in that address.
    """
    queries: SimpleQueue[str] = SimpleQueue()

    def receive(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        start_response("200 OK", [("Content-Type", "text/plain")])
        if dict(parse_qsl(environ["QUERY_STRING"])).get("state") == state:
            queries.put(environ["QUERY_STRING"])
        return [b"You can close this page and return to docferry."]

    def ask() -> None:
        with suppress(SetupError):  # There is no input, so only the browser can answer.
            queries.put(urlsplit(dialog.ask("Or paste the address that the browser ends up at").strip()).query)

    with make_server("127.0.0.1", 0, receive, handler_class=_QuietHandler) as server:
        address, state = authorize(f"http://127.0.0.1:{server.server_port}/")
        _show(provider, dialog, address)
        dialog.say("If the browser runs on this machine, docferry goes on by itself.")
        threading.Thread(target=server.serve_forever, args=[SHUTDOWN_POLL_INTERVAL], daemon=True).start()
        threading.Thread(target=ask, daemon=True).start()
        answer = dict(parse_qsl(queries.get()))
        server.shutdown()
    if "error" in answer:
        raise SourceError(f"{provider} did not sign you in ({answer['error']}). Start again.")
    if answer.get("state") != state or "code" not in answer:
        raise SetupError("That address is not the answer to this sign-in. Start again, and paste all of it.")
    return answer["code"]


def _show(provider: str, dialog: Dialog, address: str) -> None:
    dialog.say(f"Open this address in any browser, and allow the app to read your files at {provider}:\n\n{address}\n")


class _QuietHandler(WSGIRequestHandler):
    timeout = 5  # Browsers open spare connections that they never use.

    def log_message(self, *_: Any) -> None:
        """Log nothing, since the request line holds the code."""
