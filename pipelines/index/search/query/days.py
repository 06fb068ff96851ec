"""Turns a person's days into ranges of time."""

from datetime import date, datetime, time, tzinfo

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field


def changed_from(day: date, time_zone: tzinfo) -> Json:
    """Match the files that last changed on this day or later."""
    return _range("gte", datetime.combine(day, time.min, time_zone))


def changed_before(day: date, time_zone: tzinfo) -> Json:
    return _range("lt", datetime.combine(day, time.min, time_zone))


def changed_until(day: date, time_zone: tzinfo) -> Json:
    """Match the files that last changed on this day or earlier."""
    return _range("lte", datetime.combine(day, time(23, 59, 59, 999_000, fold=1), time_zone))


def _range(edge: str, moment: datetime) -> Json:
    # A number, since the cluster may not know a new zone's name, and refuses the odd offsets of old dates.
    return {"range": {Field.UPDATED_AT: {edge: round(moment.timestamp() * 1000), "format": "epoch_millis"}}}
