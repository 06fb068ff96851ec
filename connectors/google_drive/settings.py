"""A Google Drive source's section in the configuration."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, HttpUrl, field_validator, model_validator

from connectors import ConnectorSettings
from connectors.principals import is_email


def _address(text: str) -> str:
    if not is_email(text):
        raise ValueError("should be an email address")
    return text.lower()


def _domain(text: str) -> str:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)+", text):
        raise ValueError("should be a domain, such as example.com")
    return text.lower()


def _domain_or_all(text: str) -> str:
    return text if text == "*" else _domain(text)


def _id_and_key(folder: str) -> tuple[str, str | None]:
    if not (found := re.fullmatch(r"(?:https://\S+/folders/)?([\w-]+)([/?#]\S*)?", folder, re.ASCII)):
        raise ValueError("should be a folder's id, or its address as the browser shows it")
    key = re.search(r"[?&]resourcekey=([\w-]+)", found[2] or "", re.ASCII | re.IGNORECASE)
    return found[1], key[1] if key else None


def _folder(text: str) -> str:
    """Return a folder's id and resource key without the rest of its address, so that any link gives the same scope."""
    folder_id, key = _id_and_key(text)
    return f"{folder_id}?resourcekey={key}" if key else folder_id


Address = Annotated[str, AfterValidator(_address)]


class ExportFormats(ConnectorSettings, frozen=True):
    """The format in which each kind of Google file is read. CSV is left out, since it has the first sheet only."""

    document: Literal["pdf", "docx", "odt", "rtf", "html", "markdown", "txt"] = "pdf"
    spreadsheet: Literal["xlsx", "ods", "pdf"] = "xlsx"  # A PDF cuts text off at the edge of its cell.
    presentation: Literal["pdf", "pptx", "odp", "txt"] = "pdf"
    drawing: Literal["pdf", "svg"] = "pdf"


class DriveSettings(ConnectorSettings, frozen=True):
    """The settings of a Google Drive source, which docs/google-drive.md describes."""

    credentials_file: Path | None = None
    export: ExportFormats = ExportFormats()
    endpoint: HttpUrl | None = None

    drives: tuple[str, ...] | None = None
    """The shared drives to read, by name or id. The default is all of them, unless `folders` is set."""
    folders: tuple[Annotated[str, AfterValidator(_folder)], ...] = ()
    personal_drives: bool | None = None
    """Whether to read My Drive. By default it is read only with no delegation, no `drives` and no `folders`."""

    admin: Address | None = None
    """The user as whom a service account with domain-wide delegation reads the directory."""
    users: tuple[Address, ...] = ()
    """The users as whom such a service account reads Drive."""
    all_users: bool = False
    skip_users: tuple[Address, ...] = ()
    domains: tuple[Annotated[str, AfterValidator(_domain)], ...] = ()
    """The organisation's domains, beside the account's own and those of the directory's users."""
    outside_domains: tuple[Annotated[str, AfterValidator(_domain_or_all)], ...] = ()
    """The domains that are known not to be the organisation's, so that no job warns of them. `*` is all others."""

    @property
    def folder_keys(self) -> dict[str, str | None]:
        """The resource key of each chosen folder, by its id."""
        return dict(map(_id_and_key, self.folders))

    @property
    def delegates(self) -> bool:
        """Whether Drive is read as other users, through domain-wide delegation."""
        return bool(self.users or self.all_users)

    @property
    def reads_personal_drives(self) -> bool:
        by_default = not (self.delegates or self.folders or self.drives is not None)
        return by_default if self.personal_drives is None else self.personal_drives

    @field_validator("drives", "folders", "users", "skip_users", "domains", "outside_domains", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.all_users and (self.users or not self.admin):
            raise ValueError("has `all_users`, so it needs `admin` to read the directory, and takes no `users`")
        if self.folders and self.delegates:
            raise ValueError("takes `folders` only without delegation. Narrow it with `drives` or `include`")
        if self.drives == () and not (self.folders or self.reads_personal_drives):
            raise ValueError("chooses nothing to index. Name `drives` or `folders`, or set `personal_drives: true`")
        return self
