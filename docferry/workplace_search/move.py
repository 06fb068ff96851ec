"""Reads a whole Workplace Search, and writes the configuration that stands in for it."""

import re
import textwrap
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from connectors import SourceError
from docferry.workplace_search import sources
from docferry.workplace_search.client import Record, WorkplaceSearch
from docferry.workplace_search.custom_export import CustomExport
from docferry.workplace_search.models import ContentSource
from docferry.workplace_search.sources import MovedSource, Variable
from pipelines.index.search.syntax.synonyms import COMMA, Synonyms
from sync.progress import Progress

NOT_IN_THE_API = (
    "Workplace Search's API does not give out the sources' credentials, users, roles, the members of groups, or "
    "relevance tuning. Display settings and analytics have no equivalent."
)
SYNONYMS = TypeAdapter[Synonyms](Synonyms)


@dataclass
class Move:
    """What was carried over from a Workplace Search, and what was not."""

    sources: list[MovedSource] = field(default_factory=list)
    synonyms: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left behind, besides each source's own notes."""
    is_complete: bool = True
    """False if something could not be read."""

    def config_text(self) -> str:
        """Return `init`'s usual template, with these sources in place of its examples and the notes as comments."""
        template = files("docferry.config").joinpath("template.yml").read_text("utf-8")
        before, _, rest = template.partition("\nsources:\n")
        entries = (
            textwrap.indent(
                _comments([f"In Workplace Search: {one.title}", *one.notes]) + _yaml({one.name: one.settings}), "  "
            )
            for one in self.sources
        )
        synonyms = [_yaml({"synonyms": list(map(_synonym_line, self.synonyms))})] if self.synonyms else []
        left_behind = _comments(["Not carried over from Workplace Search:", *self.notes])
        return "\n".join(
            [before, "sources:\n" + "\n".join(entries), *synonyms, left_behind, rest[rest.index("\n# ") + 1 :]]
        )


def read(
    client: WorkplaceSearch, folder: Path, progress_for: Callable[[str], AbstractContextManager[Progress]]
) -> Move:
    """Read the settings, and export the custom sources into the folder."""
    move = Move()
    for source in filter(None, [_parsed(record, move) for record in client.sources()]):
        if reason := sources.why_left_out(source):
            move.notes.append(f"The source {source.name} was left out. {reason}")
            continue
        name = sources.free_name(source, [one.name for one in move.sources])
        if source.service_type in sources.SYNCED_TYPES:
            move.sources.append(sources.synced_source(source, name))
            continue
        with progress_for(name) as progress:
            (export := CustomExport(source, name, folder)).run(client, progress)
        move.sources.append(sources.custom_source(source, name, export))
        move.is_complete &= not export.failures
    _read_synonyms(client, move)
    move.notes.append(NOT_IN_THE_API)
    return move


def _parsed(record: Record, move: Move) -> ContentSource | None:
    try:
        return ContentSource.model_validate(record)
    except ValidationError as error:
        part = ".".join(map(str, error.errors()[0]["loc"]))
        move.notes.append(f"The source {record.get('name')} was left out, because its `{part}` could not be read.")
        move.is_complete = False
        return None


def _read_synonyms(client: WorkplaceSearch, move: Move) -> None:
    try:
        for record in client.synonym_sets():
            try:
                move.synonyms += map(list, SYNONYMS.validate_python([record.get("synonyms")]))
            except ValidationError:
                move.notes.append(f"The synonym set {record.get('synonyms')} is not a list of equal words.")
    except SourceError as error:
        move.notes.append(f"Not all synonyms could be read. {error}")
        move.is_complete = False


def _synonym_line(words: list[str]) -> str | list[str]:
    return words if any(map(COMMA.search, words)) else ", ".join(words)


def _yaml(value: dict[str, object]) -> str:
    return yaml.safe_dump(_literal(value), sort_keys=False, allow_unicode=True, default_flow_style=False)


def _literal(value: object) -> object:
    """Keep Workplace Search's text from being read as a reference to a variable or a file."""
    if isinstance(value, Variable):
        return f"${{{value}}}"
    if isinstance(value, dict):
        return {key: _literal(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return re.sub(r"\$\{[^}]*\}", r"$\g<0>", value) if isinstance(value, str) else value


def _comments(notes: list[str]) -> str:
    """Turn text into comments. A line break in a source's name must not end one."""
    printable = ("".join(sign if sign.isprintable() else " " for sign in note) for note in notes)
    return "".join(f"# {line}\n" for note in printable for line in textwrap.wrap(note, 114, subsequent_indent="  "))
