"""Runs a reconcile: gather, plan and apply, with the cursor saved once every write is acknowledged."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import structlog

from connectors import ChangeFeed, Connector, Crawling, CursorExpired, Lookup
from pipelines.index import SourceIndex
from pipelines.index.store.state import State
from sync.control.hiding import settle
from sync.control.pausing import reason_to_wait
from sync.errors import JOB_ERRORS, LateWrite
from sync.model.placement import Placer
from sync.progress import Progress
from sync.reconcile import tree
from sync.reconcile.applied_rules import AppliedRules
from sync.reconcile.apply import BeforeDelete, apply
from sync.reconcile.brake import DeletionStats, naming_own_rules, reason_to_hold
from sync.reconcile.follow import follow_takedowns
from sync.reconcile.gather import Gatherer
from sync.reconcile.hints import HintedFeed
from sync.reconcile.plan import Plan
from sync.reconcile.previous import prune_previous
from sync.reconcile.recent_deletions import RecentDeletions
from sync.report import Action, Hold, Report, Tally
from sync.request import JobRequest
from sync.source import Source, SourceSpec
from sync.store import outage
from sync.store.cursor import Cursor
from sync.store.key_purge import purge_keys
from sync.store.lease import Lease
from sync.store.scratch import scratch
from sync.store.writer import Writer

log = structlog.get_logger()

SLOW_LISTING_SECONDS = 10


@dataclass(frozen=True)
class _Gathered:
    plan: Plan
    since: str | None
    """The position that the changes were read from, or None after a full scan."""
    position: str | None
    """The new position. None while a part of the source is missing, so that every job looks for it afresh."""


def reconcile(source: Source, request: JobRequest, report: Report, progress: Progress) -> None:
    with Lease(source.state, source.name, "reconcile").held() as lease:
        cursor, applied = source.load_cursor(), AppliedRules(source, source.state)
        (recent := RecentDeletions(source)).expire()
        _Reconcile(
            source, lease, cursor, applied, recent, _limit_approval(request, source.index), report, progress
        ).run()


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
        settle(self.source.state, self.source.name, self.source.index)
        with self._recording_outage():
            if not self.applied.match_settings:
                # First, since the source may be down, or take hours to list. But new readers wait for the listing:
                # people clean a source up before they open it up.
                self._apply_rules(withdrawn=self.applied.withdrawn, add_readers=False)
            began = time.monotonic()
            self._apply_listing()
        outage.note_success(self.source.state, self.source.name)
        if time.monotonic() - began > SLOW_LISTING_SECONDS:
            with self._recording_outage():
                self._catch_up()

    @contextmanager
    def _recording_outage(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            with suppress(*JOB_ERRORS):  # The first error is the one to report.
                self._handle_outage()
            raise

    def _handle_outage(self) -> None:
        """Record a failure, and take the readers off the documents once the outage is long.

        Our own searches leave out such a source anyway, but Elasticsearch's roles see only the documents.
        """
        source, applied = self.source, self.applied
        self.lease.confirm()
        is_long = outage.note_failure(source.state, source.name).exceeds(source.settings.max_outage)
        if is_long != applied.withdrawn or applied.can_add_readers:
            self._apply_rules(withdrawn=is_long, add_readers=applied.can_add_readers)

    def _apply_rules(self, *, withdrawn: bool, add_readers: bool) -> None:
        """Apply today's rules and `readers` to what is indexed, with no request to the source."""
        index = self.source.index
        self.applied.begin_change(withdrawn=withdrawn)
        with scratch(tree.SCHEMA) as db:
            index.refresh()
            (items := tree.Tree(db, Placer())).add_stored(index.scan())
            prune_previous(self.source, db)
            items.place_stored(partial(self.applied.place, add_readers=add_readers))
            if plan := Plan(db):
                if hold := _brake(plan, self.source, index, self.cursor, self.request):
                    self.report.hold = hold
                self.cursor.rewind()  # If the rules change back, only a scan brings back what these remove.
                self._write(plan, "applying rules")
        purge_keys(index, Writer(self.source.name, index, self.lease))
        self.lease.confirm()
        self.applied.finish_change(added_readers=add_readers)

    def _apply_listing(self) -> None:
        source, cursor = self.source, self.cursor
        is_counted, report = self.request.is_from_service, self.report
        recently_deleted = max(report.files["deleted"], self.recent.count if is_counted else 0)
        request = _within_pause(self.request, source, source.state)
        with _planned(source, source.index, cursor, request, report, self.progress, recently_deleted) as gathered:
            if plan := gathered.plan:
                # If we stop half-way, the next job must repeat this one: the same changes again, or another full scan.
                cursor.save(gathered.since, settled=False)
                self.applied.begin_listed_writes()
                follow_takedowns(plan, source.state, source.name)
                with self.recent.recording(plan) if is_counted else nullcontext() as before_delete:
                    self._write(plan, "indexing names", before_delete)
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
        """Read the feed once more, since a long listing can pair a new text with its folder's earlier readers."""
        source, report = self.source, self.report
        cursor = source.load_cursor()
        if isinstance(source.connector, ChangeFeed) and cursor.position is not None and cursor.settled:
            kind, hold = report.kind, report.hold
            replace(self, cursor=cursor, request=replace(self.request, full=False))._apply_listing()
            report.kind, report.hold = kind, hold or report.hold

    def _write(self, plan: Plan, stage: str, before_delete: BeforeDelete | None = None) -> None:
        source, files = self.source, self.report.files
        self.progress.begin(stage, len(plan))
        try:
            apply(plan, source.index, Writer(source.name, source.index, self.lease), self.progress, before_delete)
        except LateWrite:
            self.cursor.discard()  # Only a scan can tell what that write has undone.
            raise
        for action, tally in plan.tallies.items():
            # New `readers` update a file once by the rules and once by the listing.
            files[action] = max(files[action], tally.files) if action == "updated" else files[action] + tally.files


def dry_run(
    spec: SourceSpec, index: SourceIndex | None, state: State, request: JobRequest, report: Report, progress: Progress
) -> dict[Action, Tally]:
    """Return what a reconcile would do. It writes nothing, and so needs no lease."""
    cursor = Cursor(state, spec.name, spec.scope, index)
    request = _within_pause(_limit_approval(request, index), spec, state)
    with _planned(spec, index, cursor, request, report, progress) as gathered:
        return gathered.plan.tallies_with_breakdown()


@contextmanager
def _planned(
    spec: SourceSpec,
    index: SourceIndex | None,
    cursor: Cursor,
    request: JobRequest,
    report: Report,
    progress: Progress,
    recently_deleted: int = 0,
) -> Iterator[_Gathered]:
    """Gather and plan, from the change feed if possible and else from a full scan, and apply the brake."""
    for since in dict.fromkeys((None if request.full else cursor.position, None)):
        report.kind = "full" if since is None else "incremental"
        with scratch(tree.SCHEMA) as db:
            progress.begin("listing")
            placer = Placer(spec.settings.rules(), spec.settings.readers)
            gatherer = Gatherer(tree.Tree(db, placer), spec.connector, progress)
            try:
                if index and since is not None and (feed := _feed(spec.connector, request, cursor)):
                    position = gatherer.incremental(index, feed, since, last_job_finished=cursor.settled)
                else:
                    position = gatherer.full(index, may_download=request.may_download)
            except CursorExpired as error:
                if since is None:
                    raise
                log.warning(
                    "The source can no longer report changes since the last job, so this job lists every file",
                    cause=str(error),
                )
                continue

            plan, report.warnings = Plan(db), gatherer.notices
            report.hold = _brake(plan, spec, index, cursor, request, recently_deleted, gatherer.lost)
            yield _Gathered(plan, since, None if gatherer.lost else position)
            return


def _within_pause(request: JobRequest, spec: SourceSpec, state: State) -> JobRequest:
    """A crawl downloads as it lists, so it too must heed a pause and the quiet hours."""
    must_wait = isinstance(spec.connector, Crawling) and reason_to_wait(state, spec.name, spec.settings.schedule)
    return replace(request, may_download=not must_wait)


def _limit_approval(request: JobRequest, index: SourceIndex | None) -> JobRequest:
    """Withdraw an approval that is only for existing holds, if this source has none."""
    is_unseen = request.allow_deletes and request.only_if_held and not (index and index.statistics.held_files().total)
    return replace(request, allow_deletes=False) if is_unseen else request


def _brake(
    plan: Plan,
    spec: SourceSpec,
    index: SourceIndex | None,
    cursor: Cursor,
    request: JobRequest,
    recently_deleted: int = 0,
    lost: Sequence[str] = (),
) -> Hold | None:
    """Turn the plan's deletions into holds, if they should wait."""
    deletions, added = plan.tallies.get("deleted", Tally()), plan.tallies.get("added", Tally()).files
    indexed = index.statistics.count_files() if index and deletions.files else 0
    history = recently_deleted, cursor.had_other_scope, plan.all_held_files_still_missing()
    stats = DeletionStats(indexed, deletions.files, added, *history)
    if cause := reason_to_hold(stats, spec.settings.brake):
        rules = spec.settings.rules()
        by_rule = Counter(filter(None, (rules.excluded_by(one.path, False, one.alias) for one in plan.deleted_files())))
        cause = naming_own_rules(cause, stats, by_rule)
    if not (lost or (cause and not request.allow_deletes)):
        return None
    plan.hold_deletions(datetime.now(UTC))
    reason = " ".join(lost) or cause or ""
    return Hold(source=spec.name, reason=reason, can_be_allowed=not lost, **deletions.model_dump())


def _feed(connector: Connector, request: JobRequest, cursor: Cursor) -> ChangeFeed | None:
    if isinstance(connector, ChangeFeed):
        return connector
    if request.hints and cursor.settled and isinstance(connector, Lookup):
        return HintedFeed(connector, request.hints)
    return None
