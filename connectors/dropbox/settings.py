from typing import Self

from pydantic import HttpUrl, SecretStr, field_validator, model_validator

from connectors import ConnectorSettings


class DropboxSettings(ConnectorSettings, frozen=True):
    app_key: str
    app_secret: SecretStr | None = None
    """Left out for a refresh token that was issued with PKCE."""
    refresh_token: SecretStr | None = None
    path: str = ""
    whole_team: bool = False
    """With a team token: also each member's own folder, and the shared folders that the administrator is not in."""
    endpoint: HttpUrl | None = None

    @field_validator("path")
    @classmethod
    def _normalize_path(cls, path: str) -> str:
        """A leading slash and no trailing one, so the root is empty."""
        return "".join(f"/{part}" for part in path.split("/") if part)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.path and self.whole_team:
            raise ValueError("takes `path` or `whole_team`, not both. Narrow a whole team with `include`")
        return self
