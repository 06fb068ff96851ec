"""The two kinds of source behind one interface: those that we pull from, and those that scripts push to."""

from collections.abc import Iterator
from typing import Protocol

from connectors import Notice
from pipelines.index import SourceIndex
from pipelines.index.store.state import State
from sync.control.hiding import settle
from sync.custom.connector import CustomConnector
from sync.custom.store import CustomStore, with_outdated_readers
from sync.fill.run import fill
from sync.model.codec import decode_place
from sync.progress import Progress
from sync.reconcile.applied_rules import AppliedRules
from sync.reconcile.run import dry_run, reconcile
from sync.reconcile.survey import has_files
from sync.report import NO_FILES, Action, Report, Tally
from sync.request import JobRequest
from sync.source import Source, SourceSpec
from sync.store import outage


class SourceStrategy(Protocol):
    """All that jobs and commands do differently for a pulled source and a pushed one."""

    def reconcile(self, source: Source, request: JobRequest, report: Report, progress: Progress) -> None:
        """Make the names, paths and readers in the index right."""

    def fill(self, source: Source, report: Report, progress: Progress) -> None:
        """Make the text in the index right."""

    def dry_run(
        self,
        spec: SourceSpec,
        index: SourceIndex | None,
        state: State,
        request: JobRequest,
        report: Report,
        progress: Progress,
    ) -> dict[Action, Tally]:
        """Return what `reconcile` would change, and write nothing."""

    def check(self, spec: SourceSpec) -> Iterator[str]:
        """Yield a line for each thing that works, and raise at the first that does not."""

    def risk_of_stale_settings(self, source: Source) -> str | None:
        """Say why no job may run while this process cannot load a changed configuration, if that is so."""


def strategy_for(spec: SourceSpec) -> SourceStrategy:
    return _Pushed() if isinstance(spec.connector, CustomConnector) else _Pulled()


class _Pulled:
    """A connector lists the source's files, and the fill downloads them."""

    reconcile = staticmethod(reconcile)
    fill = staticmethod(fill)
    dry_run = staticmethod(dry_run)

    def check(self, spec: SourceSpec) -> Iterator[str]:
        yield from spec.connector.check()
        if not has_files(spec.connector):
            yield Notice(NO_FILES)

    def risk_of_stale_settings(self, source: Source) -> str | None:
        were_replaced = AppliedRules(source, source.state).were_replaced
        return "Another process has applied newer rules to this source." if were_replaced else None


class _Pushed:
    """Documents arrive whole through the API, so all that is left for a job is to apply a change of `readers`."""

    def reconcile(self, source: Source, request: JobRequest, report: Report, progress: Progress) -> None:
        settle(source.state, source.name, source.index)
        source.index.refresh()
        if any(source.index.scan(with_outdated_readers(source.settings))):  # Most jobs then hold up no push.
            store = CustomStore(source.name, lambda: source.catalog, source.settings, source.extractor)
            report.files["updated"] = store.renew_readers(progress)
        outage.note_success(source.state, source.name)  # Clears any outage left by a pulled source of the same name.

    def fill(self, source: Source, report: Report, progress: Progress) -> None:
        pass

    def dry_run(
        self,
        spec: SourceSpec,
        index: SourceIndex | None,
        state: State,
        request: JobRequest,
        report: Report,
        progress: Progress,
    ) -> dict[Action, Tally]:
        updated = Tally()
        for document in index.scan(with_outdated_readers(spec.settings)) if index else ():
            updated.add(decode_place(document).path, None)
        return {"updated": updated} if updated.files else {}

    def check(self, spec: SourceSpec) -> Iterator[str]:
        yield (
            f"`docferry serve` accepts this source's documents at /api/ws/v1/sources/{spec.name}/documents/bulk_create"
        )
        if not spec.settings.readers:
            yield Notice("It has no `readers`, so only operators find a document that is sent with no permissions")

    def risk_of_stale_settings(self, source: Source) -> str | None:
        return "This source's `readers` may have changed, and a job would apply the old ones."
