"""The fields of the index that come from a file's content."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from pipelines.extract.content import Content, MappedField
from pipelines.extract.placeholders import is_placeholder_author, is_placeholder_title
from pipelines.extract.properties import COMMON
from pipelines.extract.settings import FieldSettings
from pipelines.extract.text.cleaning import one_line
from pipelines.parsers import Properties

DESCRIPTION_LENGTH = 200
XPATH = "xpath:"
# These properties name the program that made a file.
PROGRAM_PROPERTIES = ("xmp:CreatorTool", "pdf:producer", "extended-properties:Application", "generator")
EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,3}")


def mapped(properties: Properties, settings: Mapping[str, FieldSettings]) -> list[MappedField]:
    """Which of a file's properties go to which of the fields that the configuration names."""
    fields = (
        MappedField(name, _names_for(field, properties), field.searchable, field.stored)
        for name, field in settings.items()
    )
    return [field for field in fields if field.properties]


def _names_for(field: FieldSettings, properties: Properties) -> list[str]:
    if not field.property:
        return [name for name in properties if name == f"{XPATH}{field.xpath}"]
    wanted = field.property.casefold()
    # `Department` is `custom:Department` in a Word file, and `pdf:docinfo:custom:Department` in a PDF.
    return [name for name in properties if f":{name.casefold()}".endswith(f":{wanted}") and not name.startswith(XPATH)]


def public_fields(content: Content, name: str) -> dict[str, Any]:
    """The document's fields that come from the content of a file with this name. A field with no value is None."""
    properties = content.properties
    searched = {one for field in content.fields if field.searchable for one in field.properties}
    unsearched = {one for field in content.fields for one in field.properties} - searched
    shown_elsewhere = set(content.values_of(properties.keys() & COMMON.keys() - {"description"}))
    others = content.values_of(one for one in properties if one not in unsearched)
    beginning = one_line((content.body or "")[: 50 * DESCRIPTION_LENGTH])[:DESCRIPTION_LENGTH].rstrip()
    fields = {
        "title": _title(content, name),
        "author": ", ".join(properties.get("author", [])),
        "subject": ", ".join(properties.get("subject", [])),
        "description": content.first("description") or beginning,
        "keywords": ", ".join(properties.get("keywords", [])),
        **{one: content.first(one) for one in ("language", "authored_at", "revised_at")},
        "page_count": int(content.first("page_count") or 0),
        "headings": content.headings,
        "properties": [value for value in others if value not in shown_elsewhere],
        "fields": {field.name: _values_of(content, field) for field in content.fields if field.stored},
        "thumbnail": content.thumbnail,
        "body": content.body,
    }
    return {one: value or None for one, value in fields.items()}


def owner_of(content: Content) -> str | None:
    """The authors of a file, without any that is a program or a default account."""
    programs = content.values_of(name for name in PROGRAM_PROPERTIES if name in content.properties)
    authors = content.properties.get("author", [])
    return ", ".join(one for one in authors if one not in programs and not is_placeholder_author(one)) or None


def unstored_fields(content: Content) -> dict[str, str | list[str]] | None:
    """The configured fields that can be searched but are left out of the document."""
    return {one.name: _values_of(content, one) for one in content.fields if one.searchable and not one.stored} or None


def _values_of(content: Content, field: MappedField) -> str | list[str]:
    values = content.values_of(field.properties)
    return values[0] if len(values) == 1 else values


def _title(content: Content, name: str) -> str:
    stored = content.first("title") or ""
    is_telling = len(stored) > 1 and not (is_placeholder_title(stored) or _repeats_name(stored, name))
    return stored if is_telling else content.lead or name


def _repeats_name(title: str, name: str) -> bool:
    """Whether a title only repeats the file's name, as `plan.wpd` does for plan.pdf.

    The title may have any extension or none, and may be a whole Windows path.
    """
    title, name = (unicodedata.normalize("NFKC", text).casefold() for text in (title, name))
    names, printed = {name, PurePosixPath(name).stem}, PureWindowsPath(title)
    is_file_name = EXTENSION.fullmatch(printed.suffix)
    return title in names or str(printed) in names or bool(is_file_name and printed.stem in names)
