"""Which times the quiet hours cover."""

from datetime import datetime

import pytest

from sync.schedule import ScheduleSettings


@pytest.mark.parametrize(
    ("hours", "moment", "is_quiet"),
    [
        ("08:00-18:00", "2026-07-05T08:00+02:00", True),
        ("8 – 18", "2026-07-05T18:00+02:00", False),
        ("Mon-Fri 08:00-18:00", "2026-07-03T15:59Z", True),
        ("monday - friday 8.00-18.00", "2026-07-04T12:00Z", False),
        ("Fri 22:00-06:00", "2026-07-04T05:59+02:00", True),
        ("Fri 22:00-06:00", "2026-07-03T05:59+02:00", False),
        ("Sat-Mon 00:00-24:00", "2026-07-06T23:59+02:00", True),
        ("08:00-18:00", "2026-01-05T06:30Z", False),
    ],
)
def test_the_hours_are_those_on_the_wall(hours, moment, is_quiet):
    schedule = ScheduleSettings(quiet_hours=hours, timezone="Europe/Berlin")

    assert bool(schedule.quiet_hours_at(datetime.fromisoformat(moment))) == is_quiet


@pytest.mark.parametrize("hours", ["9am-5pm", "08:00", "08:00-08:00", "25:00-26:00", "Work 08:00-18:00", 480])
def test_other_forms_are_refused_with_an_example(hours):
    with pytest.raises(ValueError, match="Mon-Fri 08:00-18:00"):
        ScheduleSettings(quiet_hours=[hours])
