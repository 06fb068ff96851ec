"""Decides when a file that could not be read, or embedded, is tried again."""

from datetime import UTC, datetime, timedelta

from pipelines.extract.content import Content
from sync.model.document import ExtractionResult

SHORT_DELAYS = (timedelta(0), timedelta(minutes=5), timedelta(hours=1))
LONG_DELAYS = (timedelta(days=1), timedelta(days=7), timedelta(days=30))


def retry_time(earlier_attempts: int, *, lasting: bool = False) -> datetime:
    """Return the time of the next attempt. A `lasting` cause skips the short delays."""
    delays = LONG_DELAYS if lasting else SHORT_DELAYS + LONG_DELAYS
    return datetime.now(UTC) + delays[min(earlier_attempts, len(delays) - 1)]


def schedule_retry(content: Content, earlier_attempts: int, *, lasting: bool = False) -> ExtractionResult:
    """Record one more failed attempt to read a file, and set the time of the next."""
    return ExtractionResult(
        content, attempts=earlier_attempts + 1, retry_at=retry_time(earlier_attempts, lasting=lasting)
    )
