"""The `serve` section of the configuration."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, field_validator, model_validator

from connectors.principals import domain_of, is_email
from pipelines.settings import LOOPBACK, Settings, Token, one_or_many

MIN_SECRET_LENGTH = 16

Domain = Annotated[str, AfterValidator(lambda name: name.strip().lower().removeprefix("@")), Field(min_length=1)]


def _address(text: str) -> str:
    if not is_email(email := text.strip().lower()):
        raise ValueError("should be a list of email addresses")
    return email


class OidcSettings(Settings, frozen=True):
    issuer: HttpUrl
    client_id: str
    client_secret: SecretStr
    domains: Annotated[tuple[Domain, ...], one_or_many, Field(min_length=1)]

    @field_validator("issuer")
    @classmethod
    def _is_private(cls, issuer: HttpUrl) -> HttpUrl:
        if issuer.scheme != "https" and issuer.host not in LOOPBACK:
            raise ValueError("should start with https://, since the client secret and people's tokens go there")
        return issuer

    @field_validator("domains")
    @classmethod
    def _are_names(cls, domains: tuple[str, ...]) -> tuple[str, ...]:
        if not all(name.replace(".", "").replace("-", "").isalnum() for name in domains):
            raise ValueError("should be a list of whole domains, such as [example.com, example.org]")
        return domains


class ServeSettings(Settings, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)] = 8700
    public_url: HttpUrl | None = None
    """The address at which people reach the service, if that is a proxy's."""
    token: Token | None = None
    """The operator's token. If this or `session_secret` is left out, one is generated and kept in a private file."""
    session_secret: SecretStr | None = None
    metrics_token: Token | None = None
    """Opens only /metrics. It is a setting, and not stored in the cluster, so that it works while that is down."""
    downloads: bool = True
    """Whether people may download the files that have no web address."""
    oidc: OidcSettings | None = None
    operators: Annotated[frozenset[Annotated[str, AfterValidator(_address)]], one_or_many] = frozenset()
    """The people who may open the operator's pages. Their searches and tokens keep their own permissions."""

    @model_validator(mode="after")
    def _operators_can_sign_in(self) -> Self:
        for email in sorted(self.operators):
            if not self.oidc or domain_of(email) not in self.oidc.domains:
                raise ValueError(f"has {email} in `operators`, who cannot sign in. Add their domain to `oidc.domains`")
        return self

    @field_validator("session_secret")
    @classmethod
    def _is_hard_to_guess(cls, secret: SecretStr) -> SecretStr:
        if len(secret) < MIN_SECRET_LENGTH:
            raise ValueError(
                f"should have at least {MIN_SECRET_LENGTH} characters, because whoever guesses it can sign in as anyone"
            )
        return secret

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    @property
    def base_url(self) -> str:
        """The address at which people reach the service, with no slash at its end."""
        return str(self.public_url or self.url).rstrip("/")
