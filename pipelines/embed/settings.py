"""The `semantic` section of the configuration."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, StringConstraints, field_validator, model_validator

from pipelines.settings import Settings, Token

VECTOR_LENGTH = 127
"""What a vector of the length 1 is scaled to when it is stored, so that its numbers fit in signed bytes."""
MAX_PASSAGE_LENGTH = 1000
"""In characters. Most models read no more than 256 or 512 tokens."""


class SemanticSettings(Settings, frozen=True):
    model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """A model's name on the hub, or its folder. With `url`, it is the name by which that server knows it."""
    url: HttpUrl | None = None
    api_key: Token | None = None
    pooling: Literal["mean", "cls"] = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    min_passage_length: Annotated[int, Field(ge=20, le=MAX_PASSAGE_LENGTH // 2)] = 40
    max_passages: Annotated[int, Field(ge=1, le=5000)] = 2000  # A cluster takes 10,000 vectors in one document.

    @field_validator("url")
    @classmethod
    def _holds_no_password(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError("should hold no credentials: put the key in `api_key`")
        return url

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.api_key and not self.url:
            raise ValueError("has an `api_key` but no `url`")
        if self.url and "pooling" in self.model_fields_set:
            raise ValueError("has a `url`, so leave out `pooling`, which is up to that server")
        if not self.url and "://" in self.model:
            raise ValueError("has an address as its `model`. Give the model's name, and put the address in `url`")
        return self
