"""An S3 source's section in the configuration."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, SecretStr, field_validator, model_validator

from connectors import ConnectorSettings
from connectors.toolkit.settings import Address


class S3Settings(ConnectorSettings, frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True):
    """The settings of an S3 source, which docs/s3.md describes."""

    needs_readers: ClassVar[bool] = True

    bucket: str
    prefix: Annotated[str, AfterValidator(lambda text: text.strip("/") and f"{text.strip('/')}/")] = ""
    region: str | None = None
    endpoint: Address | None = None
    access_key: str | None = None
    secret_key: SecretStr | None = None

    @field_validator("bucket")
    @classmethod
    def _is_a_name(cls, bucket: str) -> str:
        if "/" in (name := bucket.removeprefix("s3://").rstrip("/")) and not name.startswith("arn:"):
            raise ValueError("should be the bucket's name alone. Put the folder into `prefix`")
        return name

    @model_validator(mode="after")
    def _has_both_keys(self) -> Self:
        if bool(self.access_key) != bool(self.secret_key):
            raise ValueError("needs both `access_key` and `secret_key`, or neither")
        return self
