"""The form in which times are stored."""

from datetime import datetime
from typing import Annotated

from pydantic import PlainSerializer


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None


Timestamp = Annotated[datetime, PlainSerializer(timestamp)]
