"""Records who searched for what and which files they saw, if `audit` is set, and reads that record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from docferry.app.locate import candidates, is_link, matches
from docferry.app.users import OPERATOR_NAME, User
from docferry.config import Config
from docferry.errors import UsageError
from pipelines.index import Catalog
from pipelines.index.schema.seen import SeenFile
from pipelines.index.store.audit_log import Action, AuditLog, Event

MAX_QUERY_LENGTH = 1000


@dataclass(frozen=True)
class Audit:
    config: Config
    catalog: Callable[[], Catalog]

    def record(
        self,
        user: User,
        action: Action,
        files: Sequence[SeenFile],
        query: str | None = None,
        total: int | None = None,
        *,
        is_first_page: bool = True,
    ) -> None:
        """Call it before the answer is sent, so that nothing is shown that could not be recorded."""
        if not (self.config.audit and user.channel):
            return
        event = Event(
            at=(now := datetime.now(UTC)),
            expires_at=now + self.config.audit.keep,
            person=OPERATOR_NAME if user.is_impersonated else str(user),
            acting_as=user.email if user.is_impersonated else None,
            channel=user.channel,
            action=action,
            query=query and query[:MAX_QUERY_LENGTH],
            is_first_page=is_first_page,
            total=total,
            files=list(files),
        )
        self._log().add(event)

    def events(self, person: str | None, target: str | None) -> Iterator[Event]:
        """Return the events, newest first. With a target, each lists only that file and its copies."""
        since, wanted = self._since(), self._files_named(target) if target else None
        events = self._log().events(since, person, wanted)
        return (
            events if wanted is None else filter(lambda event: event.files, (self._only(wanted, one) for one in events))
        )

    def commonest_queries(self, limit: int, *, with_no_results: bool) -> dict[str, int]:
        return self._log().commonest_queries(self._since(), limit, with_no_results=with_no_results)

    def expire(self) -> None:
        """Delete the events that are older than `keep`, or than it was before the audit was switched off."""
        if self.config.audit:
            self._log().delete_before("at", self._since())
        else:
            self._log().delete_before("expires_at", datetime.now(UTC))

    def _files_named(self, target: str) -> list[SeenFile]:
        """A file that has left the index is known only by its whole path."""
        found = [document for _, document in matches(self.config, self.catalog(), target)]
        if any(document.type == "folder" for document in found):
            raise UsageError(f"{target} is a folder. Name one file, or filter the output of `docferry audit --csv`.")
        paths = [SeenFile(source=name, id="", path=path) for name, path in candidates(self.config, target)]
        if not found and (is_link(target) or not paths[0].path.startswith("/")):
            raise UsageError(
                f"The index has no file {target}. If it was deleted, give its whole path, as SOURCE:/PATH."
            )
        return list(map(SeenFile.of, found)) or paths

    def _only(self, wanted: list[SeenFile], event: Event) -> Event:
        files = [file for file in event.files if any(file.may_be(one, self.config.sources) for one in wanted)]
        return event.model_copy(update={"files": files})

    def _since(self) -> datetime:
        if not self.config.audit:
            raise UsageError("The audit is off, so nothing is recorded. To turn it on, set `audit: {keep: 90d}`.")
        return datetime.now(UTC) - self.config.audit.keep

    def _log(self) -> AuditLog:
        return AuditLog(self.catalog().cluster)
