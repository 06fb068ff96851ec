"""A Microsoft 365 source's section in the configuration."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, HttpUrl, SecretStr, field_validator, model_validator

from connectors import ConnectorSettings
from connectors.principals import is_email
from connectors.toolkit.settings import one_or_many


def _site(url: HttpUrl) -> HttpUrl:
    if url.query or (url.path or "").lower().endswith(".aspx"):
        raise ValueError("should hold sites' own addresses, such as https://example.sharepoint.com/sites/hr")
    return url


def _people(value: object) -> object:
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    people = [value] if isinstance(value, str) else value
    if isinstance(people, bool) or (isinstance(people, list | tuple) and all(is_email(str(one)) for one in people)):
        return people
    raise ValueError("should be true, false or a list of people's addresses")


class MicrosoftSettings(ConnectorSettings, frozen=True):
    """The settings of a Microsoft 365 source, which docs/microsoft-365.md describes."""

    tenant_id: str
    client_id: str
    certificate_file: Path | None = None
    client_secret: SecretStr | None = None
    sites: Annotated[tuple[Annotated[HttpUrl, AfterValidator(_site)], ...], one_or_many] | None = None
    """None stands for all of them."""
    onedrives: Annotated[bool | tuple[str, ...], BeforeValidator(_people)] = False
    cloud: Literal["global", "gcc_high", "dod", "china"] = "global"
    endpoint: HttpUrl | None = None

    @field_validator("tenant_id")
    @classmethod
    def _is_a_tenant(cls, tenant: str) -> str:
        if not re.fullmatch(r"[\w.-]+", tenant):
            raise ValueError("should be the Directory (tenant) ID from the app's overview")
        return tenant.lower()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.certificate_file) == bool(self.client_secret):
            raise ValueError("needs one of `certificate_file` and `client_secret`")
        if self.sites == () and not self.onedrives:
            raise ValueError("names no site and no OneDrive")
        return self
