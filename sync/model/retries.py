"""When a file that could not be read is tried again."""

from datetime import UTC, datetime, timedelta

from pipelines.extract import Content
from sync.model.document import ExtractionResult

PASSING = (timedelta(0), timedelta(minutes=5), timedelta(hours=1))
LASTING = (timedelta(days=1), timedelta(days=7), timedelta(days=30))


def schedule_retry(content: Content, earlier_attempts: int, *, lasting: bool = False) -> ExtractionResult:
    """Record one more attempt that gave no text, for a cause outside the file's bytes."""
    waits = LASTING if lasting else PASSING + LASTING
    wait = waits[min(earlier_attempts, len(waits) - 1)]
    return ExtractionResult(content, attempts=earlier_attempts + 1, retry_at=datetime.now(UTC) + wait)
