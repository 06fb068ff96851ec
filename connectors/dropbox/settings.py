"""A Dropbox source's section in the configuration."""

from typing import Self

from pydantic import HttpUrl, SecretStr, field_validator, model_validator

from connectors import ConnectorSettings


class DropboxSettings(ConnectorSettings, frozen=True):
    """The settings of a Dropbox source, which docs/dropbox.md describes."""

    app_key: str
    app_secret: SecretStr | None = None
    """The app's secret. A refresh token that was issued with PKCE needs none."""
    refresh_token: SecretStr | None = None
    path: str = ""
    whole_team: bool = False
    """Whether a team's token also reads members' own folders, and shared folders that the admin is not in."""
    endpoint: HttpUrl | None = None

    @field_validator("path")
    @classmethod
    def _normalize_path(cls, path: str) -> str:
        """Spell a path as Dropbox does: with a leading slash and no trailing one, so that the root is empty."""
        return "".join(f"/{part}" for part in path.split("/") if part)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.path and self.whole_team:
            raise ValueError("takes `path` or `whole_team`, not both. Narrow a whole team with `include`")
        return self
