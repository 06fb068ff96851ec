"""A folder source's section in the configuration."""

from pathlib import Path

from pydantic import HttpUrl, field_validator

from connectors import ConnectorSettings


class FolderSettings(ConnectorSettings, frozen=True):
    """The settings of a folder source, which docs/folders.md describes."""

    path: Path
    url: HttpUrl | None = None
    """The address at which a web server offers the same folder."""

    @field_validator("path", mode="before")
    @classmethod
    def _is_not_empty(cls, path: object) -> object:
        if path == "":
            raise ValueError("is empty. For the configuration's own folder, write a dot")
        return path
