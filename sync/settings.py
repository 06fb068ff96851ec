"""The settings that every source has, whatever its connector."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from connectors import principals
from pipelines.index.search.syntax.parse import QueryError, parse_query
from pipelines.settings import Duration, Settings, one_or_many
from sync.model.rules import Rules
from sync.schedule import ScheduleSettings


def _pattern(text: str) -> str:
    if not text:
        raise ValueError("has an empty pattern. Put one that starts with # or ! in quotes")
    if text.strip(" !") and "\n" not in text and not text.endswith("\\"):
        return text
    raise ValueError(f"has {text!r}, which is not a gitignore pattern. Separate folders with /")


def _query(text: str) -> str:
    try:
        parse_query(text)
    except QueryError as error:
        raise ValueError(f"has a query that cannot be run. {str(error).rstrip('.')}") from None
    return text


Principals = Annotated[frozenset[Annotated[str, AfterValidator(principals.normalize)]], one_or_many]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], one_or_many]
Percent = Annotated[float, BeforeValidator(lambda value: str(value).rstrip("% ")), Field(ge=0, le=100)]


class BrakeSettings(Settings, frozen=True):
    """A job's deletions are held if they exceed both of these limits."""

    percent: Percent = 20
    files: Annotated[int, Field(ge=0)] = 100


class SourceSettings(Settings, frozen=True):
    brake: BrakeSettings = BrakeSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    include: Patterns = ()
    exclude: Patterns = ()
    readers: Principals | None = None
    """Fixed readers for every file. None takes each file's readers from the source."""
    max_outage: Duration = timedelta(days=1)
    """For how long every reconcile may fail before people stop finding the source's files."""
    must_find: Annotated[tuple[Annotated[str, AfterValidator(_query)], ...], one_or_many] = ()
    """Queries that must have hits in a rebuilt index before it serves."""

    def rules(self) -> Rules:
        return Rules(self.include, self.exclude)
