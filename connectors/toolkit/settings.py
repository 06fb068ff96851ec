"""Field types for a connector's settings, and helpers that turn their values into the text that an SDK takes."""

from pydantic import BeforeValidator, HttpUrl, SecretStr

one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""Lets people write a list of one value without its brackets."""


def base_url(url: HttpUrl | None) -> str | None:
    """Return an address with no trailing slash, so that a path can be added to it."""
    return str(url).rstrip("/") if url else None


def secret_value(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()
