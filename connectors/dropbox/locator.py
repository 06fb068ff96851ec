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
    shared_root: str | None = None
    """It lies directly in the account's root, which is this shared folder."""
    has_members: bool = False

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @property
    def has_own_readers(self) -> bool:
        return bool(self.shared_folder or self.shared_root or self.has_members)
