"""The hours of the week in which a source's files are not downloaded."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
TIME = r"(\d\d?)(?:[:.]([0-5]\d))?"
SYNTAX = re.compile(rf"(?:([a-z]{{3,}})(?: ?- ?([a-z]{{3,}}))? )?{TIME} ?- ?{TIME}")
ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class QuietHours:
    """A span that begins at the same time on some days of the week. It may run past midnight."""

    text: str
    days: frozenset[int]
    start: timedelta
    length: timedelta

    def __str__(self) -> str:
        return self.text

    @classmethod
    def parse(cls, value: object) -> Self:
        text = " ".join(str(value).replace("\u2013", "-").split())
        problem = ValueError(f"has {text!r}, which should be like 08:00-18:00 or Mon-Fri 08:00-18:00")
        if not (parts := SYNTAX.fullmatch(text.lower())):
            raise problem
        start, end = (timedelta(hours=int(parts[n]), minutes=int(parts[n + 1] or 0)) for n in (3, 5))
        first, last = (_weekday(parts[1] or "mon"), _weekday(parts[2] or parts[1] or "sun"))
        if first is None or last is None or start >= ONE_DAY or end > ONE_DAY or start == end:
            raise problem
        days = frozenset((first + n) % 7 for n in range((last - first) % 7 + 1))
        return cls(text, days, start, end - start if start < end else end + ONE_DAY - start)

    def include(self, local: datetime) -> bool:
        """Whether a time, as the clock on the wall shows it, lies in this span."""
        since_start = local.replace(tzinfo=None) - self.start
        elapsed = timedelta(hours=since_start.hour, minutes=since_start.minute)
        return since_start.weekday() in self.days and elapsed < self.length


def _weekday(name: str) -> int | None:
    return next((number for number, day in enumerate(DAYS) if day.startswith(name)), None)
