"""Builds the filters for the field operators, such as `type:pdf`."""

from datetime import date
from typing import cast

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import wildcard_literal
from pipelines.index.schema.fields import Field
from pipelines.index.search.query.days import changed_before, changed_from
from pipelines.index.search.query.folders import below_folder
from pipelines.index.search.query.words import WordMatcher, any_of
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.parse import parse_day
from pipelines.index.search.syntax.terms import Operator, Phrase, Prefix, Word

MAX_VALUE_LENGTH = 200  # The cluster refuses much longer patterns.


def operator_filter(scope: Scope, operator: Operator) -> Json:
    value = operator.text[:MAX_VALUE_LENGTH]
    match operator.name:
        case "type":
            return any_of([{"term": {field: value.lower().lstrip(".")}} for field in (Field.KIND, Field.EXTENSION)])
        case "source":
            return {"term": {Field.SOURCE: value.lower()}}
        case "owner":
            return _owner(value)
        case "title":
            matcher = WordMatcher(scope, {Field.TITLE: 1, Field.NAME: 1}, is_detailed=False)
            return matcher.match(text_of(operator))
        case "in":
            return below_folder(scope, value.replace("\\", "/"))
        case "before" | "after":
            changed = changed_before if operator.name == "before" else changed_from
            return changed(cast(date, parse_day(value)), scope.time_zone)


def text_of(operator: Operator) -> Word | Phrase | Prefix:
    """Return what a `title:` operator looks for."""
    value = operator.text
    return Phrase(value) if " " in value else Prefix(value[:-1]) if value[1:].endswith("*") else Word(value)


def _owner(value: str) -> Json:
    """Match whole words of the owner's name or address, so that `ann` finds neither Anna nor Joanne."""
    by_words = {"match_phrase": {Field.OWNER.exact: value}}
    whole = {"wildcard": {Field.OWNER: {"value": wildcard_literal(value), "case_insensitive": True}}}
    return any_of([by_words, whole])
