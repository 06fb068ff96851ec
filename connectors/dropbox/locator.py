from pydantic import BaseModel


class Locator(BaseModel, frozen=True):
    """Enough to read a file, to list a folder, and to ask again who may read either."""

    path: str
    namespace: str | None = None
    """Set outside the account's own root."""
    export_format: str | None = None
    shared_folder: str | None = None
    """Its id as a shared folder."""
    is_nested: bool = False
    """It lies in a shared folder."""
    shared_above: str | None = None
    """The shared folder that it lies in, where the feed does not cover the folder that holds it."""
    is_closed: bool = False
    """The account sees this folder, but not what is in it."""
    has_members: bool = False

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @property
    def has_own_readers(self) -> bool:
        return bool(self.shared_folder or self.shared_above or self.has_members)
