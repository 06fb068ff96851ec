"""The settings of a source of the type `custom`."""

from typing import Annotated

from pydantic import Field

from connectors import ConnectorSettings
from pipelines.settings import Token

TYPE = "custom"


class CustomSettings(ConnectorSettings, frozen=True):
    token: Token
    old_id: Annotated[str, Field(pattern=r"^[a-z0-9_-]+$")] | None = None
    """Its id in Workplace Search, to which it answers as well as to its name."""
    username_domain: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None
    """Turns an external identity's user name into an email address, if it is not one already."""
