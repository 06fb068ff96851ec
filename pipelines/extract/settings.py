import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ByteSize, Field, HttpUrl, SecretStr, field_validator, model_validator

from pipelines.settings import Duration, Settings

MOST_FIELDS = 64


class TikaSettings(Settings, frozen=True):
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


FieldName = Annotated[str, _matching(r"[A-Za-z][\w-]{0,63}", "should be a name of letters, digits, _ and -")]
MediaType = Annotated[str, _matching(r"[\w.+*-]+/[\w.+*-]+", "should be a media type, such as image/vnd.dxf")]
Languages = Annotated[
    str, _matching(r"[a-zA-Z_/]{3,}(\+[a-zA-Z_/]{3,})*", "should be Tesseract's names for languages, such as eng+deu")
]


class FieldSettings(Settings, frozen=True):
    property: str | None = None
    xpath: str | None = None
    searchable: bool = True
    stored: bool = True

    @model_validator(mode="before")
    @classmethod
    def _just_a_property(cls, value: object) -> object:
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
    def _is_of_use(self) -> Self:
        if bool(self.property) == bool(self.xpath):
            raise ValueError("should have either a `property` or an `xpath`")
        return self


class Converter(Settings, frozen=True):
    """A program that reads files of some types."""

    types: Annotated[tuple[MediaType, ...], Field(min_length=1)]
    command: tuple[str, ...]
    gives: Literal["text", "files", "tags"] = "text"
    """Text that it prints, files that it unpacks into its working folder, or properties that it prints as JSON."""
    package: str | None = None

    @field_validator("command")
    @classmethod
    def _takes_the_file(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        if not any("{file}" in word for word in command[1:]):
            raise ValueError('should be a program and its arguments, one of them "{file}"')
        if "/" in command[0].lstrip("/") and not command[0].startswith("/"):
            raise ValueError("should begin with a program on the PATH, or with an absolute path")
        return command


class ExtractionSettings(Settings, frozen=True):
    text: bool = True
    thumbnails: bool = True
    ocr: Literal["scans", "all", "none"] = "scans"
    ocr_language: Languages = "eng"
    pdf_engine: Literal["tika", "pdfium"] = "tika"
    max_file_size: Annotated[ByteSize, Field(gt=0)] = ByteSize(100_000_000)
    # The bound keeps one document well inside the 100 MB that a cluster takes in one request.
    max_text_size: Annotated[ByteSize, Field(gt=0, le=50_000_000)] = ByteSize(2_000_000)
    timeout: Duration = timedelta(minutes=2)
    passwords: tuple[SecretStr, ...] = ()
    converters: tuple[Converter, ...] = ()
    fields: dict[FieldName, FieldSettings] = Field(default_factory=dict, max_length=MOST_FIELDS)

    @property
    def xpaths(self) -> list[str]:
        return sorted({field.xpath for field in self.fields.values() if field.xpath})

    @property
    def too_large(self) -> str:
        return f"The file is larger than max_file_size ({self.max_file_size.human_readable(decimal=True)})."

    @property
    def most_characters(self) -> int:
        """Tika counts its own padding towards a limit, and we must see past ours to know that text was cut."""
        return self.max_text_size + 4096
