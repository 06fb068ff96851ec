"""The `tika` and `extraction` sections of the configuration."""

import re
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ByteSize, Field, HttpUrl, SecretStr, field_validator, model_validator

from pipelines.settings import Duration, Settings

MAX_FIELDS = 64
MAX_BYTES_PER_CHARACTER = 4


class TikaSettings(Settings, frozen=True):
    """The addresses of the Tika servers."""

    url: tuple[HttpUrl, ...]

    @field_validator("url", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value if value and isinstance(value, list | tuple) else [value]


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(rule)
        return text

    return AfterValidator(check)


FieldName = Annotated[
    str, _matching(r"[A-Za-z][\w-]{0,63}", "should start with a letter, and have at most 64 letters, digits, _ and -")
]
MediaType = Annotated[str, _matching(r"[\w.+*-]+/[\w.+*-]+", "should be a media type, such as image/vnd.dxf")]
Languages = Annotated[
    str, _matching(r"[a-zA-Z_/]{3,}(\+[a-zA-Z_/]{3,})*", "should be Tesseract's names for languages, such as eng+deu")
]


class FieldSettings(Settings, frozen=True):
    """One entry of `extraction.fields`: the property or XPath that fills a field, and how it is indexed."""

    property: str | None = None
    xpath: str | None = None
    searchable: bool = True
    stored: bool = True

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: object) -> object:
        return {"property": value} if isinstance(value, str) else value

    @field_validator("xpath")
    @classmethod
    def _compiles(cls, expression: str) -> str:
        from lxml import etree  # Few configurations need it, and every command loads one.

        prefixes = dict.fromkeys(re.findall(r"([^\W\d][\w.-]*):(?!:)", expression), "any")
        try:
            etree.XPath(expression, namespaces=prefixes)(etree.Element("any"))
        except etree.XPathError as error:
            raise ValueError(f"is not an expression of XPath 1.0 ({error})") from error
        return expression

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.property) == bool(self.xpath):
            raise ValueError("should have either a `property` or an `xpath`")
        return self


@lru_cache(10_000)
def matches_type(mime_type: str, patterns: tuple[str, ...]) -> bool:
    """Whether a media type matches any of these patterns, such as `image/*`."""
    return any(fnmatchcase(mime_type, pattern.lower()) for pattern in patterns)


class Converter(Settings, frozen=True):
    """An external program that reads files of some media types."""

    types: Annotated[tuple[MediaType, ...], Field(min_length=1)]
    command: tuple[str, ...]
    gives: Literal["text", "files", "tags"] = "text"
    """Text that it prints, files that it unpacks into its working folder, or properties that it prints as JSON."""
    package: str | None = None

    @field_validator("command")
    @classmethod
    def _check_command(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        if not any("{file}" in word for word in command[1:]):
            raise ValueError('should be a program and its arguments, one of them "{file}"')
        if "/" in command[0].lstrip("/") and not command[0].startswith("/"):
            raise ValueError("should begin with a program on the PATH, or with an absolute path")
        return command

    @property
    def tool(self) -> str:
        """Its program's name in a stored condition."""
        return f"program:{self.command[0]}"

    def reads(self, mime_type: str) -> bool:
        return matches_type(mime_type, self.types)


class ExtractionSettings(Settings, frozen=True):
    """What to extract from a source's files, and within which limits."""

    text: bool = True
    thumbnails: bool = True
    ocr: Literal["scans", "all", "none"] = "scans"
    ocr_language: Languages = "eng"
    pdf_engine: Literal["tika", "pdfium"] = "pdfium"
    max_file_size: Annotated[ByteSize, Field(gt=0)] = ByteSize(100_000_000)
    # The bound keeps one document well inside the 100 MB that a cluster takes in one request.
    max_text_size: Annotated[ByteSize, Field(gt=0, le=50_000_000)] = ByteSize(2_000_000)
    timeout: Duration = timedelta(minutes=2)
    passwords: tuple[SecretStr, ...] = ()
    converters: tuple[Converter, ...] = ()
    fields: dict[FieldName, FieldSettings] = Field(default_factory=dict, max_length=MAX_FIELDS)

    @property
    def xpaths(self) -> list[str]:
        return sorted({field.xpath for field in self.fields.values() if field.xpath})

    @property
    def too_large_reason(self) -> str:
        return f"The file is larger than max_file_size ({self.max_file_size.human_readable(decimal=True)})."

    @property
    def max_characters(self) -> int:
        """How many characters to ask a parser for.

        It is a little over `max_text_size`, since Tika counts its own padding, and we must see past the limit to know
        that text was cut.
        """
        return self.max_text_size + 4096

    @property
    def max_encoded_size(self) -> int:
        """How many bytes `max_characters` can take up, in any encoding."""
        return MAX_BYTES_PER_CHARACTER * self.max_characters

    def converters_for(self, mime_type: str) -> list[Converter]:
        return [converter for converter in self.converters if converter.reads(mime_type)]
