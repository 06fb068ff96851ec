"""Works out which email domains are the company's own."""

import re
from collections.abc import Iterator

import structlog

from connectors import OwnDomains, SourceError
from docferry.config import Config
from docferry.connect import connected
from docferry.errors import UsageError

log = structlog.get_logger()

# A small company may sign in with such addresses, but so can anybody else.
PUBLIC_MAIL = {"gmail.com", "googlemail.com", "hotmail.com", "icloud.com", "live.com", "outlook.com", "yahoo.com"}


def stated_domains(typed: list[str]) -> set[str]:
    """Return the domains that an operator has typed, singly or with commas between them."""
    domains = {name.strip().lower().removeprefix("@") for text in typed for name in text.split(",")}
    for name in domains:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
            raise UsageError(f"{name or 'An empty text'} is not a domain, such as example.com.")
    return domains


def assumed_domains(config: Config) -> dict[str, str]:
    """Return each domain that the configuration or a source shows to be the company's, with where it was found."""
    found: dict[str, str] = {}
    for domain, origin in _candidates(config):
        if domain.lower() not in PUBLIC_MAIL:
            found.setdefault(domain.lower(), origin)
    return dict(sorted(found.items()))


def _candidates(config: Config) -> Iterator[tuple[str, str]]:
    """`readers` and `identities` are no evidence, since they may well name a partner or a contractor."""
    if config.serve.oidc:
        yield from ((domain, "serve.oidc.domains") for domain in config.serve.oidc.domains)
    for name, custom in config.custom.items():
        if custom.username_domain:
            yield custom.username_domain, f"the username_domain of {name}"
    for name, source in config.sources.items():
        try:
            with connected(name, source) as connector:
                if isinstance(connector, OwnDomains):
                    yield from ((domain, f"the source {name}") for domain in connector.own_domains())
        except SourceError as error:
            log.warning("Cannot ask this source for your domains", source=name, cause=str(error))
