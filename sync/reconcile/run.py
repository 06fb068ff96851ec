"""Makes names, paths and readers right."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import structlog

from connectors import ChangeFeed, Connector, CursorExpired, Lookup
from pipelines.index import SourceIndex
from pipelines.index.store.state import State
from sync.errors import JOB_ERRORS, LateWrite
from sync.model.placement import Placer
from sync.progress import Progress
from sync.reconcile import tree
from sync.reconcile.applied_rules import AppliedRules
from sync.reconcile.apply import Keep, apply
from sync.reconcile.brake import DeletionStats, objection
from sync.reconcile.gather import Gatherer
from sync.reconcile.hints import HintedFeed
from sync.reconcile.plan import Action, Plan, Tally
from sync.reconcile.recent_deletions import RecentDeletions
from sync.report import Hold, Report
from sync.source import Source, SourceSpec
from sync.store import outage
from sync.store.cursor import Cursor
from sync.store.key_purge import purge_keys
from sync.store.lease import Lease
from sync.store.scratch import scratch
from sync.store.writer import Writer

log = structlog.get_logger()

SLOW_LISTING = 10  # Seconds.


@dataclass(frozen=True)
class JobRequest:
    full: bool = False
    allow_deletes: bool = False
    hints: frozenset[str] | None = None
    """The only refs that have changed since the last job, by a watch's word."""
    is_from_service: bool = False
    """Then the brake also counts what the service's last jobs deleted."""
    only_if_held: bool = False
    """The approval names no source, so it must not let through a mass deletion that nobody has seen."""


@dataclass(frozen=True)
class _Gathered:
    plan: Plan
    since: str | None
    position: str | None
    """None while a part of the source is lost, so that every job looks for it afresh."""


def reconcile(source: Source, request: JobRequest, report: Report, progress: Progress) -> None:
    with Lease(source.state, source.name, "reconcile").held() as lease:
        cursor, applied = Cursor(source, source.index, source.state), AppliedRules(source, source.state)
        (recent := RecentDeletions(source)).expire()
        _Reconcile(source, lease, cursor, applied, recent, _settled(request, source.index), report, progress).run()


@dataclass(frozen=True)
class _Reconcile:
    source: Source
    lease: Lease
    cursor: Cursor
    applied: AppliedRules
    recent: RecentDeletions
    request: JobRequest
    report: Report
    progress: Progress

    def run(self) -> None:
        with self._counting_failures():
            if not self.applied.match_settings:
                # First, since the source may be down, or take hours to list. But new readers wait for the listing:
                # people clean a source up before they open it up.
                self._apply_rules(withdrawn=self.applied.withdrawn, add_readers=False)
            began = time.monotonic()
            self._follow_the_source()
        outage.note_success(self.source.state, self.source.name)
        if time.monotonic() - began > SLOW_LISTING:
            with self._counting_failures():
                self._catch_up()

    @contextmanager
    def _counting_failures(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            with suppress(*JOB_ERRORS):  # The first error is the one to tell.
                self._go_on_without_the_source()
            raise

    def _go_on_without_the_source(self) -> None:
        """Searches heed a long outage by themselves, but Elasticsearch's roles see only the documents."""
        source, applied = self.source, self.applied
        self.lease.confirm()
        is_long = outage.note_failure(source.state, source.name).exceeds(source.selection.max_outage)
        if is_long != applied.withdrawn or applied.can_add_readers:
            self._apply_rules(withdrawn=is_long, add_readers=applied.can_add_readers)

    def _apply_rules(self, *, withdrawn: bool, add_readers: bool) -> None:
        """To what is indexed, with no request to the source."""
        index = self.source.index
        self.applied.begin_change(withdrawn=withdrawn)
        with scratch(tree.SCHEMA) as db:
            index.refresh()
            (items := tree.Tree(db, Placer())).remember(index.everything())
            items.place_stored(partial(self.applied.place, add_readers=add_readers))
            if plan := Plan(db):
                if hold := _brake(plan, self.source, index, self.cursor, self.request):
                    self.report.hold = hold
                self.cursor.rewind()  # Or undoing the change would go on from a position that knows nothing of this.
                self._write(plan, "applying rules")
        purge_keys(index, Writer(self.source.name, index, self.lease))
        self.lease.confirm()
        self.applied.finish_change(added_readers=add_readers)

    def _follow_the_source(self) -> None:
        source, cursor = self.source, self.cursor
        is_counted, report = self.request.is_from_service, self.report
        just_deleted = max(report.files["deleted"], self.recent.count if is_counted else 0)
        with _planned(source, source.index, cursor, self.request, report, self.progress, just_deleted) as gathered:
            if plan := gathered.plan:
                # If we stop half-way, the next job must repeat this one: the same changes again, or another full scan.
                cursor.save(gathered.since, settled=False)
                self.applied.begin_listed_writes()
                with self.recent.keeping(plan) if is_counted else nullcontext() as keep:
                    self._write(plan, "indexing names", keep)
        if report.hold:
            for document in self.recent.restore_as_held(Writer(source.name, source.index, self.lease)):
                report.hold.add(document.place.path, document.item.size)
                report.files["held"] += 1

        self.lease.confirm()
        self.applied.finish_listed_writes()
        if self.lease.taken_over:  # The dead job's last write could still land, so the next job goes over this again.
            cursor.save(gathered.since, settled=False)
        else:
            cursor.save(gathered.position, settled=True)

    def _catch_up(self) -> None:
        """Read the feed before the fill: a long listing can pair a new text with its folder's earlier readers."""
        source, report = self.source, self.report
        cursor = Cursor(source, source.index, source.state)
        if isinstance(source.connector, ChangeFeed) and cursor.position is not None and cursor.settled:
            kind, hold = report.kind, report.hold
            replace(self, cursor=cursor, request=replace(self.request, full=False))._follow_the_source()
            report.kind, report.hold = kind, hold or report.hold

    def _write(self, plan: Plan, stage: str, keep: Keep | None = None) -> None:
        source, files = self.source, self.report.files
        self.progress.begin(stage, len(plan))
        try:
            apply(plan, source.index, Writer(source.name, source.index, self.lease), self.progress, keep)
        except LateWrite:
            self.cursor.discard()  # Only a scan can tell what that write has undone.
            raise
        for action, tally in plan.tallies.items():
            # New `readers` update a file once by the rules and once by the listing.
            files[action] = max(files[action], tally.files) if action == "updated" else files[action] + tally.files


def dry_run(
    origin: SourceSpec, index: SourceIndex | None, state: State, request: JobRequest, report: Report, progress: Progress
) -> dict[Action, Tally]:
    """What a job would do. It writes nothing, and so needs no lease."""
    with _planned(origin, index, Cursor(origin, index, state), _settled(request, index), report, progress) as gathered:
        return gathered.plan.tallies


@contextmanager
def _planned(
    origin: SourceSpec,
    index: SourceIndex | None,
    cursor: Cursor,
    request: JobRequest,
    report: Report,
    progress: Progress,
    just_deleted: int = 0,
) -> Iterator[_Gathered]:
    for since in dict.fromkeys((None if request.full else cursor.position, None)):
        report.kind = "full" if since is None else "incremental"
        with scratch(tree.SCHEMA) as db:
            progress.begin("listing")
            placer = Placer(origin.selection.rules(), origin.selection.readers)
            gatherer = Gatherer(tree.Tree(db, placer), origin.connector, progress)
            try:
                if index and since is not None and (feed := _feed(origin.connector, request, cursor)):
                    position = gatherer.changes(index, feed, since, last_job_finished=cursor.settled)
                else:
                    position = gatherer.everything(index)
            except CursorExpired as error:
                if since is None:
                    raise
                log.warning("The change feed cannot go on, so this is a full job", cause=str(error))
                continue

            plan, report.warnings = Plan(db), gatherer.notices
            report.hold = _brake(plan, origin, index, cursor, request, just_deleted, gatherer.lost)
            yield _Gathered(plan, since, None if gatherer.lost else position)
            return


def _settled(request: JobRequest, index: SourceIndex | None) -> JobRequest:
    """With its approval judged by the holds that there are before this job."""
    is_unseen = request.allow_deletes and request.only_if_held and not (index and index.held_files(0)[0])
    return replace(request, allow_deletes=False) if is_unseen else request


def _brake(
    plan: Plan,
    origin: SourceSpec,
    index: SourceIndex | None,
    cursor: Cursor,
    request: JobRequest,
    just_deleted: int = 0,
    lost: Sequence[str] = (),
) -> Hold | None:
    """Turn the plan's deletions into holds, if they should wait."""
    deletions, added = plan.tallies.get("deleted", Tally()), plan.tallies.get("added", Tally()).files
    indexed = index.count_files() if index and deletions.files else 0
    history = just_deleted, cursor.had_other_scope, plan.leaves_holds_as_they_are()
    cause = objection(DeletionStats(indexed, deletions.files, added, *history), origin.selection.brake)
    if not (lost or (cause and not request.allow_deletes)):
        return None
    plan.hold_deletions(datetime.now(UTC))
    reason = " ".join(lost) or cause or ""
    return Hold(source=origin.name, reason=reason, can_be_allowed=not lost, **deletions.model_dump())


def _feed(connector: Connector, request: JobRequest, cursor: Cursor) -> ChangeFeed | None:
    if isinstance(connector, ChangeFeed):
        return connector
    if request.hints and cursor.settled and isinstance(connector, Lookup):
        return HintedFeed(connector, request.hints)
    return None
