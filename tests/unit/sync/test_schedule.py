from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from sync.schedule import Schedule, ScheduleSettings

BERLIN = ZoneInfo("Europe/Berlin")


def next_times(when, start, count):
    timetable, moment = Schedule(ScheduleSettings(full=when).full, BERLIN.key), datetime(*start, tzinfo=BERLIN)
    return [f"{(moment := timetable.next_after(moment)).astimezone(BERLIN):%a %d %H:%M %Z}" for _ in range(count)]


@pytest.mark.parametrize(
    ("when", "start", "expected"),
    [
        ("0 3 * * 0", (2026, 6, 1), ["Sun 07 03:00 CEST"]),
        ("0 3 * * 7", (2026, 6, 1), ["Sun 07 03:00 CEST"]),
        ("0 3 * * sun-thu", (2026, 6, 4, 12), ["Sun 07 03:00 CEST", "Mon 08 03:00 CEST"]),
        ("0 3 10 * fri", (2026, 6, 1), ["Fri 05 03:00 CEST", "Wed 10 03:00 CEST"]),
        ("30 2 * * *", (2026, 10, 24, 12), ["Sun 25 02:30 CEST", "Mon 26 02:30 CET"]),
        ("30 2 * * *", (2026, 3, 28, 12), ["Sun 29 03:00 CEST", "Mon 30 02:30 CEST"]),
        ("@daily", (2026, 6, 1, 12), ["Tue 02 00:00 CEST"]),
        ("1h", (2026, 10, 25, 1, 30), ["Sun 25 02:30 CEST", "Sun 25 02:30 CET"]),
    ],
)
def test_a_line_means_what_it_means_in_cron(when, start, expected):
    assert next_times(when, start, len(expected)) == expected


def test_an_interval_is_a_number_and_a_unit():
    assert ScheduleSettings(incremental="90 s").incremental == timedelta(seconds=90)


@pytest.mark.parametrize(
    "settings",
    [{"full": "0 3 * *"}, {"full": "0 25 * * *"}, {"full": "0 3 31 2 *"}, {"incremental": "5"}, {"timezone": "Berlin"}],
)
def test_what_is_no_schedule_is_refused(settings):
    with pytest.raises(ValueError, match=r"cron line|time zone"):
        ScheduleSettings(**settings)


def test_a_start_in_the_repeated_hour_does_not_run_the_job_again():
    again = datetime(2026, 10, 25, 2, 10, fold=1, tzinfo=BERLIN)

    assert Schedule("30 2 * * *", BERLIN.key).next_after(again) == datetime(2026, 10, 26, 2, 30, tzinfo=BERLIN)
