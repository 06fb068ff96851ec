from datetime import timedelta
from typing import Annotated

from pydantic import ByteSize, Field, HttpUrl, field_validator

from pipelines.settings import Duration, Settings


class TikaSettings(Settings, frozen=True):
    url: tuple[HttpUrl, ...]

    @field_validator("url", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value if value and isinstance(value, list | tuple) else [value]


class ExtractionSettings(Settings, frozen=True):
    text: bool = True
    max_file_size: Annotated[ByteSize, Field(gt=0)] = ByteSize(100_000_000)
    # The bound keeps one document well inside the 100 MB that a cluster takes in one request.
    max_text_size: Annotated[ByteSize, Field(gt=0, le=50_000_000)] = ByteSize(2_000_000)
    timeout: Duration = timedelta(minutes=2)
