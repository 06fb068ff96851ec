from pydantic import BaseModel

from connectors.google_drive.client import OURSELVES


class Locator(BaseModel, frozen=True):
    id: str
    drive: str | None = None
    """The joined shared drive that it is in."""
    viewer: str = OURSELVES
    """Outside such a drive: the delegated user as whom it is read."""
    md5: str | None = None
    kind: str | None = None
    export_format: str | None = None

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
