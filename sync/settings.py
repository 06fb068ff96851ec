"""What any source can be told, whatever its connector."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator

from pipelines.index.search.parse import QueryError, parse_query
from pipelines.settings import Duration, Settings, one_or_many
from sync.model.rules import Rules
from sync.reconcile.brake import BrakeSettings
from sync.schedule import ScheduleSettings

EMAIL = r"[^@\s:]+@[^@\s:]+"
PRINCIPAL = re.compile(rf"anyone|user:{EMAIL}|group:\S.*|domain:[\w.-]+|[ug]id:(0|[1-9]\d*)")


def _principal(text: str) -> str:
    if not PRINCIPAL.fullmatch(principal := re.sub(r":\s+", ":", text.strip().lower(), count=1)):
        raise ValueError(f"should hold only user:EMAIL, group:ID, domain:NAME, uid:N, gid:N or anyone, not {text!r}")
    return principal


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


Principals = Annotated[frozenset[Annotated[str, AfterValidator(_principal)]], one_or_many]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], one_or_many]


class SourceSettings(Settings, frozen=True):
    brake: BrakeSettings = BrakeSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    include: Patterns = ()
    exclude: Patterns = ()
    readers: Principals | None = None
    """Set if they are fixed, and not taken from the source."""
    max_outage: Duration = timedelta(days=1)
    """For how long every reconcile may fail before people stop finding the source's files."""
    must_find: Annotated[tuple[Annotated[str, AfterValidator(_query)], ...], one_or_many] = ()
    """Queries that must have hits in a rebuilt index before it serves."""

    def rules(self) -> Rules:
        return Rules(self.include, self.exclude)
