from pydantic import HttpUrl, SecretStr, field_validator

from connectors import ConnectorSettings


class DropboxSettings(ConnectorSettings, frozen=True):
    app_key: str
    app_secret: SecretStr | None = None
    """Left out for a refresh token that was issued with PKCE."""
    refresh_token: SecretStr
    path: str = ""
    endpoint: HttpUrl | None = None

    @field_validator("path")
    @classmethod
    def _as_dropbox_spells_it(cls, path: str) -> str:
        """A leading slash and no trailing one, so the root is empty."""
        return "".join(f"/{part}" for part in path.split("/") if part)
