"""Validates a section of the file against its settings model, and reports each problem in plain words."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from docferry.config.document import ConfigFile, Location
from pipelines.extract.settings import ExtractionSettings
from sync.settings import BrakeSettings

Model = TypeVar("Model", bound=BaseModel)

NOT_A_SECTION = "should hold settings, as `name: value` on indented lines below it"
NOT_A_LIST = "should be a list, such as [one, two]"
NOT_A_SIZE = "should be a size, such as 500KB or 100MB"
NOT_AN_ADDRESS = "should be an address that starts with http:// or https://"
MESSAGES = {
    "missing": "is missing",
    "model_type": NOT_A_SECTION,
    "dict_type": NOT_A_SECTION,
    "byte_size": NOT_A_SIZE,
    "byte_size_unit": NOT_A_SIZE,
    "url_parsing": NOT_AN_ADDRESS,
    "url_type": NOT_AN_ADDRESS,
    "url_scheme": NOT_AN_ADDRESS,
    "bool_parsing": "should be true or false",
    "string_pattern_mismatch": "should be an id, of lower-case letters, digits, - and _",
    "path_type": "should be one path",
    "string_type": "should be one value. Put it in quotes if it has a colon and a space, or starts with { or [",
    "frozen_set_type": NOT_A_LIST,
    "tuple_type": NOT_A_LIST,
}


def validate(
    file: ConfigFile, model: type[Model], values: Any, at: Location, *, other_keys: Collection[str] = ()
) -> Model | None:
    """Return the settings, or report their problems and return None.

    `other_keys` are keys of the same section that another model validates. They count when a misspelt key is matched.
    """
    try:
        return cast(Model, _with_absolute_paths(model.model_validate(values), file, at))
    except ValidationError as error:
        problems = error.errors(include_input=False)
    misspelt: set[Location] = set()
    for problem in sorted(problems, key=lambda problem: problem["type"] == "missing"):
        *section, key = location = tuple(part for part in problem["loc"] if part != "[key]") or ("",)
        if problem["type"] == "extra_forbidden":
            known = [*_model_at(model, section).model_fields, *(() if section else other_keys)]
            misspelt.add((*section, nearest(str(key), known)))
            file.report((*at, *location), _unknown_key_message(str(key), known))
        elif location not in misspelt or problem["type"] != "missing":  # A misspelt key is one problem, not two.
            file.report((*at, *location) if problem["loc"] else at, _message(problem))
    return None


def nearest(word: str, known: Collection[str]) -> str:
    """The known word that is most like this one."""
    return get_close_matches(word.lower(), known, n=1, cutoff=0)[0]


def _unknown_key_message(key: str, known: Collection[str]) -> str:
    for section, model in (("extraction", ExtractionSettings), ("brake", BrakeSettings)):
        if section in known and key in model.model_fields:
            return f"belongs under `{section}`"
    return f"is not a setting. The nearest is `{nearest(key, known)}`"


def _message(problem: ErrorDetails) -> str:
    return MESSAGES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _model_at(model: type[BaseModel], section: list[str | int]) -> type[BaseModel]:
    """The model that validates a nested section."""
    for key in section:
        if field := model.model_fields.get(str(key)):
            candidates = (field.annotation, *get_args(field.annotation))
            model = next((one for one in candidates if isinstance(one, type) and issubclass(one, BaseModel)), model)
    return model


def _with_absolute_paths(value: Any, file: ConfigFile, at: Location) -> Any:
    if isinstance(value, Path):
        if re.search(r"^\s*\{|\n", str(value)):  # Reported without the value, which is most likely a key.
            file.report(at, "should be a file's path, not its contents")
        return file.resolve(value)
    if isinstance(value, tuple | frozenset):
        return type(value)(_with_absolute_paths(entry, file, at) for entry in value)
    if isinstance(value, BaseModel):
        return value.model_copy(
            update={
                name: _with_absolute_paths(getattr(value, name), file, (*at, name)) for name in value.model_fields_set
            }
        )
    return value
