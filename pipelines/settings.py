"""The base class and the field types that the settings of all packages share."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}


class Settings(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """A section of the configuration. It is immutable, refuses unknown keys, and keeps values out of its errors."""


def _duration(value: object) -> object:
    if not isinstance(value, str):
        return value
    if match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", value.strip()):
        return timedelta(seconds=float(match[1]) * SECONDS[match[2]])
    raise ValueError("should be a number and a unit, such as 90s, 2m or 1h")


def _fits_a_header(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise ValueError("should be ASCII letters, digits and signs, with no spaces")
    return token


one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]
Duration = Annotated[timedelta, BeforeValidator(_duration), Field(gt=timedelta(0))]
