"""A web source's section in the configuration."""

import re
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator

from connectors import ConnectorSettings
from connectors.toolkit.settings import Address, one_or_many
from connectors.web.urls import Urls

NO_LOGIN = re.compile(r"accept.*|user-agent|from|referer", re.IGNORECASE)


class LoginForm(ConnectorSettings, frozen=True, coerce_numbers_to_str=True):
    url: Address
    fields: dict[str, SecretStr]
    """What a person would type, by the names of the form's inputs."""


class LoginCheck(ConnectorSettings, frozen=True, coerce_numbers_to_str=True):
    url: Address
    text: str
    """Words that the page has only for someone who is signed in."""


class WebSettings(ConnectorSettings, frozen=True, coerce_numbers_to_str=True):
    """The settings of a web source, which docs/web.md describes."""

    needs_readers: ClassVar[bool] = True

    start_urls: Annotated[tuple[Address, ...], one_or_many] = ()
    sitemaps: Annotated[tuple[Address, ...], one_or_many] = ()
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    username: str | None = None
    password: SecretStr | None = None
    login_form: LoginForm | None = None
    login_check: Annotated[
        tuple[LoginCheck, ...], BeforeValidator(lambda one: [one] if isinstance(one, dict) else one)
    ] = ()
    ca_certs: Path | None = None
    ignore_parameters: Annotated[frozenset[str], one_or_many] = frozenset()
    obey_robots_txt: bool = True
    detect_traps: bool = True
    max_pages: Annotated[int, Field(ge=1)] = 100_000
    max_depth: Annotated[int, Field(ge=0)] = 40
    concurrency: Annotated[int, Field(ge=1, le=8)] = 2
    delay: Annotated[float, Field(ge=0, le=60)] = 0

    @property
    def has_login(self) -> bool:
        return bool(self.username or self.login_form) or not all(map(NO_LOGIN.fullmatch, self.headers))

    def paths_of(self, link: str) -> list[str]:
        urls = self.urls()
        return sorted(urls.paths(url)) if (url := urls.resolve(link)) else []

    def urls(self) -> Urls:
        return Urls(map(str, (*self.start_urls, *self.sitemaps)), self.ignore_parameters)

    @field_validator("headers")
    @classmethod
    def _are_headers(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[!-~][ -~]*", value.get_secret_value())):
                raise ValueError("should hold `Name: value` pairs, each on one line and in ASCII")
        return headers

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (origins := {(url.scheme, url.host, url.port) for url in (*self.start_urls, *self.sitemaps)}):
            raise ValueError("needs `start_urls` or `sitemaps`")
        if bool(self.username) != bool(self.password):
            raise ValueError("needs both `username` and `password`, or neither")
        # Nothing else tells a lapsed login from pages that have been edited or deleted.
        if self.has_login and not self.login_check:
            raise ValueError(
                "has a login, and so needs `login_check: {url: A_PAGE, text: WORDS}`, with words that this page shows "
                "only to someone who is signed in"
            )
        for name, part in [("login_form", self.login_form), *(("login_check", one) for one in self.login_check)]:
            if part and (part.url.scheme, part.url.host, part.url.port) not in origins:
                raise ValueError(f"has a `{name}` on a host that is not in `start_urls`, and no other host is asked")
        return self
