"""Turns the values of a connector's settings into the plain text that a provider's SDK takes."""

from pydantic import HttpUrl, SecretStr


def base_url(url: HttpUrl | None) -> str | None:
    """Return an address with no trailing slash, so that a path can be added to it."""
    return str(url).rstrip("/") if url else None


def secret_value(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()
