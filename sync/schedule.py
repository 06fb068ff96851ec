"""When a source's jobs are due."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, PlainValidator, TypeAdapter, ValidationError

from pipelines.settings import Duration, Settings, one_or_many
from sync.quiet_hours import QuietHours

CRON_ALIASES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
DEFAULT_INTERVAL = timedelta(minutes=5)


def _when(value: object) -> timedelta | str:
    text = CRON_ALIASES.get(text := " ".join(str(value).split()), text)
    try:
        if len(text.split()) != 5:
            return TypeAdapter[timedelta](Duration).validate_python(text)
        next(CronSim(text, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"is not a cron line that ever comes due ({error or 'no such day'})") from None
    except ValidationError:
        raise ValueError(
            'should be an interval such as 5m, or a cron line of five fields such as "0 3 * * *"'
        ) from None
    return text


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("should be a time zone's name, such as Europe/Berlin or UTC") from None
    return name


When = Annotated[timedelta | str, PlainValidator(_when)]


class ScheduleSettings(Settings, frozen=True):
    incremental: When | None = None
    """Defaults to the connector's `usual_interval`, or else to `DEFAULT_INTERVAL`."""
    full: When = "0 3 * * *"
    watch: bool = True
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    quiet_hours: Annotated[tuple[Annotated[QuietHours, PlainValidator(QuietHours.parse)], ...], one_or_many] = ()

    def quiet_hours_at(self, moment: datetime) -> QuietHours | None:
        return next((one for one in self.quiet_hours if one.include(moment.astimezone(ZoneInfo(self.timezone)))), None)


@dataclass(frozen=True)
class Schedule:
    """An interval or a cron line, from which the time of the next job is worked out."""

    when: timedelta | str
    timezone: str

    def next_after(self, moment: datetime) -> datetime:
        """This uses cronsim, since APScheduler's cron differs from cron on weekdays and when the clocks change."""
        if isinstance(self.when, timedelta):
            return moment.astimezone(UTC) + self.when
        times = (time.astimezone(UTC) for time in CronSim(self.when, moment.astimezone(ZoneInfo(self.timezone))))
        return next(time for time in times if time > moment)  # In a repeated hour, the first may lie behind us.
