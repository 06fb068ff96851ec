"""What a job is asked to do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class JobRequest:
    full: bool = False
    allow_deletes: bool = False
    hints: frozenset[str] | None = None
    """The refs that a watch has reported as changed since the last job. Nothing else then needs to be listed."""
    is_from_service: bool = False
    """If so, the brake also counts what the service's recent jobs have deleted."""
    only_if_held: bool = False
    """Apply `allow_deletes` only if deletions are held already, so that it passes none that nobody has seen."""
    may_download: bool = True
    """False for a crawl while the source's downloads have to wait."""
