import re
from typing import Annotated

from pydantic import Field, SecretStr, field_validator

from pipelines.settings import Settings


class ServeSettings(Settings, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)] = 8700
    token: SecretStr | None = None
    """The operator's. Left out, one is generated and kept in a private file."""

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("should be ASCII letters, digits and signs, with no spaces")
        return token
