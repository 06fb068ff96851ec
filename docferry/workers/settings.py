from pydantic import SecretStr, field_validator

from pipelines.settings import Settings


class WorkerSettings(Settings, frozen=True):
    redis: SecretStr
    """Its address, which can hold a password."""

    @field_validator("redis")
    @classmethod
    def _is_an_address(cls, address: SecretStr) -> SecretStr:
        if not address.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("should be an address that starts with redis:// or rediss://")
        return address
