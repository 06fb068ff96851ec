"""The `directory` section of the configuration."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, SecretStr, field_validator


class DirectorySettings(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True):
    """The settings of the company's directory, which docs/directory.md describes."""

    url: str
    username: str
    password: SecretStr
    base_dn: str | None = None
    """Where the people are. By default it is the server's whole domain."""
    ca_certs: Path | None = None

    @field_validator("url")
    @classmethod
    def _is_ldap(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("ldaps", "ldap") or not parts.hostname or parts.path.strip("/") or parts.username:
            raise ValueError("should be the server's address alone, such as ldaps://dc1.example.com")
        return url

    @field_validator("base_dn")
    @classmethod
    def _is_a_dn(cls, name: str) -> str:
        if not re.match(r"\w+ *=", name):
            raise ValueError("should be a distinguished name, such as OU=Staff,DC=example,DC=com")
        return re.sub(r"(?<!\\) *([,=]) *", r"\1", name)

    @field_validator("password")
    @classmethod
    def _is_not_empty(cls, password: SecretStr) -> SecretStr:
        if not password.get_secret_value():  # A server takes an empty password for an anonymous sign-in.
            raise ValueError("is empty")
        return password
