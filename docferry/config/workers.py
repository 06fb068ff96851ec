"""The `workers` section of the configuration."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from pydantic import SecretStr, field_validator

from pipelines.settings import Settings

TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class WorkerSettings(Settings, frozen=True):
    redis: SecretStr
    """Its address, which can hold a password."""

    @field_validator("redis")
    @classmethod
    def _is_an_address(cls, address: SecretStr) -> SecretStr:
        """The libraries' own errors quote what they cannot parse, which is most often a piece of the password."""
        with suppress(ValueError, KeyError):
            url = urlsplit(text := address.get_secret_value().strip())
            options = dict(parse_qsl(url.query, strict_parsing=True))
            is_whole = url.hostname and url.port != 0 and re.fullmatch(r"/?\d*", url.path) and "#" not in text
            if is_whole and options.keys() <= {"redis": set(), "rediss": set(TLS_FILES)}[url.scheme]:
                return SecretStr(text)
        raise ValueError(
            "should be like redis://:PASSWORD@HOST:6379/0, with any / ? # or % in the password written as "
            f"%2F %3F %23 or %25. With rediss://, it can have the options {', '.join(TLS_FILES)}"
        )
