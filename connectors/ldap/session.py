"""One signed-in connection to a directory server, always over TLS with a verified certificate."""

import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ldap3
from ldap3.core.exceptions import LDAPException, LDAPOperationResult

from connectors import SourceError
from connectors.ldap.settings import DirectorySettings

TIMEOUT = 7
PAGE_SIZE = 500
SAMPLE_SIZE = 50


class Record(NamedTuple):
    dn: str
    attributes: dict[str, list[bytes]]
    """By their names, in any case."""

    def raw(self, name: str) -> list[bytes]:
        return self.attributes.get(name) or []

    def texts(self, name: str) -> list[str]:
        return [value.decode(errors="replace") for value in self.raw(name)]


class _VerifiedTls(ldap3.Tls):  # type: ignore[misc]
    """Leaves the checks to Python. ldap3 by default makes none, and its own check of the name knows no IP address."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self._context = context

    def wrap_socket(self, connection: Any, do_handshake: bool = False) -> None:
        connection.socket = self._context.wrap_socket(connection.socket, server_hostname=connection.server.host)


class Session:
    def __init__(self, connection: Any, base_dn: str | None) -> None:
        self._connection = connection
        top = self.read("", ["defaultNamingContext", "namingContexts"])
        domains = top.texts("defaultNamingContext") or top.texts("namingContexts")
        above = (one for one in domains if not base_dn or base_dn.lower().endswith(one.lower()))
        self.domain_dn = max(above, key=len, default=base_dn) if base_dn else next(above, "")
        self.base_dn = base_dn or self.domain_dn

    def read(self, dn: str, attributes: Sequence[str]) -> Record:
        self._connection.search(dn, "(objectClass=*)", ldap3.BASE, attributes=attributes)
        return next(_records(self._connection.response), Record(dn, {}))

    def some(self, query: str, attributes: Sequence[str]) -> list[Record]:
        self._connection.search(self.base_dn, query, attributes=attributes, size_limit=SAMPLE_SIZE)
        return list(_records(self._connection.response))

    def search(self, base_dn: str, query: str, attributes: Sequence[str]) -> list[Record]:
        paged_search = self._connection.extend.standard.paged_search
        records = list(_records(paged_search(base_dn, query, attributes=attributes, paged_size=PAGE_SIZE)))
        if self._connection.result[
            "result"
        ]:  # ldap3 does not raise at a limit, and a missing group may be a denied one.
            raise SourceError(
                f"The directory gave only a part of its answer ({self._connection.result['description']}). "
                "Check `directory.base_dn`, and raise the server's limits for docferry's account."
            )
        return records


@contextmanager
def open_session(settings: DirectorySettings) -> Iterator[Session]:
    """Any failure inside the block raises `SourceError`."""
    address, connection = urlsplit(settings.url), None
    try:
        tls = _VerifiedTls(ssl.create_default_context(cafile=settings.ca_certs))
    except OSError as error:
        raise SourceError(f"`directory.ca_certs` names {settings.ca_certs}, which is no readable PEM file.") from error
    try:
        server = ldap3.Server(
            address.hostname,
            address.port,
            address.scheme == "ldaps",
            get_info=ldap3.NONE,
            tls=tls,
            connect_timeout=TIMEOUT,
        )
        # A referral would take the password to another server.
        connection = ldap3.Connection(
            server,
            settings.username,
            settings.password.get_secret_value(),
            auto_referrals=False,
            read_only=True,
            raise_exceptions=True,
            receive_timeout=TIMEOUT,
        )
        connection.open()
        if not (server.ssl or connection.start_tls()):
            raise SourceError(f"{settings.url} does not offer TLS, so the password was not sent. Use ldaps://.")
        connection.bind()
        yield Session(connection, settings.base_dn)
    except (LDAPException, OSError, ValueError) as error:
        raise SourceError(_explain(settings, error)) from error
    finally:
        with suppress(LDAPException, OSError):
            if connection:
                connection.unbind()


def _records(response: Any) -> Iterator[Record]:
    return (Record(one["dn"], one["raw_attributes"]) for one in response if one["type"] == "searchResEntry")


def _explain(settings: DirectorySettings, error: Exception) -> str:
    if isinstance(error, LDAPOperationResult) and error.type == "bindResponse":
        return f"{settings.url} refuses the sign-in. Check `directory.username` and `directory.password`."
    if isinstance(error, LDAPOperationResult):
        return f"{settings.url} refuses a request ({error.description}). Check `directory.base_dn` and the account."
    if found := re.search(r"certificate verify failed: ([^(]+?)\.? \(", str(error)):
        return (
            f"The certificate of {settings.url} is not trusted ({found[1]}). Use the name that it has in "
            "`directory.url`, and put its authority's certificate into `directory.ca_certs`."
        )
    return f"Cannot reach {settings.url} ({error}). Check `directory.url` and the network."
