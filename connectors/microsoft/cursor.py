"""The cursor of a Microsoft 365 source."""

from pydantic import BaseModel


class Cursor(BaseModel):
    """The names of these fields are stored, and must not change."""

    positions: dict[str, str]
    """Each library's link to its changes, by its drive's id."""
    folders: list[str]
    """The refs of the sites and libraries, by which the next job tells which have gone."""
