"""A base class for locators that have several fields."""

from typing import Any, Self

from pydantic import BaseModel


class JsonLocator(BaseModel, frozen=True):
    """A locator that is stored as JSON: `str()` writes it, and `parse` reads it.

    Fields that have their default are left out, so a new field with a default changes no stored locator. The names
    and the order of the fields are stored, and must not change.
    """

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls.model_validate_json(text)

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def replace(self, **fields: Any) -> Self:
        """Return a copy with these fields changed."""
        return self.model_copy(update=fields)
