"""Gets the app's access tokens from Entra ID."""

import base64
import json
import re
import threading
from contextlib import suppress
from functools import cached_property
from typing import Any

import requests
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from connectors import Interrupted, SetupError, SourceError
from connectors.microsoft.settings import MicrosoftSettings
from connectors.toolkit.settings import secret_value

REMEDIES = {
    7000215: "Check `client_secret`. It is the secret's value, and not its id",
    7000222: "The client secret has expired. Make a new one",
    700016: "Check `client_id` and `tenant_id`",
    700027: "Upload the certificate in `certificate_file` to the app",
}


class Tokens:
    def __init__(self, settings: MicrosoftSettings, session: requests.Session, login_host: str) -> None:
        self._settings = settings
        self._session = session
        self._authority = f"https://{login_host}/{settings.tenant_id}"
        self._credential = secret_value(settings.client_secret) or _certificate(settings)
        self._lock = threading.Lock()

    def for_host(self, host: str, *, refused: str | None = None) -> str:
        """Return a token for this service. It is a new one if the usual one is the one that was just `refused`."""
        with self._lock:
            if (token := self._acquire(host)) != refused:
                return token
            self._app.remove_tokens_for_client()
            return self._acquire(host)

    def roles(self, host: str) -> set[str] | None:
        """Return the app's permissions there, or None if the token does not show them: its format is not promised."""
        with suppress(ValueError, IndexError, AttributeError):
            return set(json.loads(base64.urlsafe_b64decode(self.for_host(host).split(".")[1] + "==")).get("roles", []))
        return None

    def _acquire(self, host: str) -> str:
        try:
            answer = self._app.acquire_token_for_client([f"https://{host}/.default"])
        except (ValueError, TypeError) as error:
            raise Interrupted(
                "Entra ID gives no usable answer for this tenant. Check `tenant_id` and `cloud`."
            ) from error
        if token := answer.get("access_token"):
            return str(token)
        code = next(iter(answer.get("error_codes", [])), answer.get("error"))
        raise SourceError(
            f"Entra ID refuses the app's sign-in ({code}). {REMEDIES.get(code, 'Check its registration')}."
        )

    @cached_property
    def _app(self) -> Any:
        import msal  # It is slow to load, and its constructor makes a request.

        return msal.ConfidentialClientApplication(
            self._settings.client_id,
            self._credential,
            authority=self._authority,
            http_client=self._session,
            instance_discovery=False,
        )


def _certificate(settings: MicrosoftSettings) -> dict[str, str]:
    path = settings.certificate_file
    try:
        text = path.read_text("utf-8", "replace") if path else ""
    except OSError as error:
        raise SetupError(f"Cannot read {path} ({error.strerror}). Check `certificate_file`.") from error
    key, certificate = (
        re.search(rf"-----BEGIN {label}-----.+?-----END {label}-----", text, re.DOTALL)
        for label in ("(RSA )?PRIVATE KEY", "CERTIFICATE")
    )
    if not (key and certificate):
        raise SetupError(f"{path} should hold the certificate and its private key, in PEM and with no password.")
    try:
        load_pem_private_key(key[0].encode(), None)
    except (ValueError, TypeError) as error:
        raise SetupError(f"The private key in {path} is damaged, or has a password.") from error
    return {"private_key": key[0], "public_certificate": certificate[0]}
