"""Field types for a connector's settings, and helpers that turn their values into the text that an SDK takes."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, HttpUrl, SecretStr


def _without_login(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise ValueError("should have no login in it. That has settings of its own")
    return url


Address = Annotated[HttpUrl, AfterValidator(_without_login)]
"""A web address that messages may show."""
one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""Lets people write a list of one value without its brackets."""


def base_url(url: HttpUrl | None) -> str | None:
    """Return an address with no trailing slash, so that a path can be added to it."""
    return str(url).rstrip("/") if url else None


def secret_value(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()
