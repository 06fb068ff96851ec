"""An SMB source's section in the configuration."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr, field_validator

from connectors import ConnectorSettings
from connectors.principals import ANYONE, SID, SIGNED_IN_TO_WINDOWS, normalize
from connectors.toolkit.settings import one_or_many


def _sid(text: str) -> str:
    if not SID.is_valid(principal := SID.of(text.strip().lower().removeprefix("sid:"))):
        raise ValueError(f"should hold only SIDs, such as sid:S-1-5-32-545, not {text!r}")
    return principal


def _reader(text: str) -> str:
    return _sid(text) if text.lower().startswith("s-1-") else normalize(text)


Sid = Annotated[str, AfterValidator(_sid)]


class SmbSettings(ConnectorSettings, frozen=True, coerce_numbers_to_str=True):
    """The settings of an SMB source, which docs/smb.md describes."""

    server: str
    port: Annotated[int, Field(ge=1, le=65535)] = 445
    share: str
    path: str = ""
    username: str
    password: SecretStr
    share_readers: Annotated[frozenset[Annotated[str, AfterValidator(_reader)]], one_or_many, Field(min_length=1)]
    local_groups: dict[Sid, Annotated[frozenset[Sid], one_or_many, Field(min_length=1)]] = Field(default_factory=dict)
    """The members of the server's own groups, which no directory knows."""
    check_folders: bool = False
    """Whether a reader must also be allowed to pass through each folder above a file."""

    @field_validator("server", "share")
    @classmethod
    def _is_one_name(cls, text: str) -> str:
        if not re.fullmatch(r"[^\\/]+", name := text.strip("\\/")):
            raise ValueError(r"should be one name. \\fs01\projects\2026 is server fs01, share projects and path 2026")
        return name

    @field_validator("server")
    @classmethod
    def _has_no_port(cls, server: str) -> str:
        if server.count(":") == 1:
            raise ValueError("should be the name alone. Put the port into `port`")
        return server

    @field_validator("path")
    @classmethod
    def _normalize_path(cls, path: str) -> str:
        if {".", ".."} & set(names := re.findall(r"[^\\/]+", path)):
            raise ValueError("should be a folder's path from the top of the share, with no . or .. in it")
        return "/".join(names)

    def gates(self) -> frozenset[str]:
        """There are none if everyone may enter the share."""
        readers = frozenset().union(*(self.local_groups.get(one, {one}) for one in self.share_readers))
        return readers if readers.isdisjoint({ANYONE, *SIGNED_IN_TO_WINDOWS}) else frozenset()

    def network_path(self) -> str:
        return "\\".join(["", "", self.server, self.share, *filter(None, self.path.split("/"))])
