"""The `audit` section of the configuration."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from pipelines.settings import Duration, Settings


class AuditSettings(Settings, frozen=True):
    keep: Annotated[Duration, Field(le=timedelta(days=36_500))]
