"""`docferry audit`: prints who searched for what, and which files they saw."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from docferry.app.audit import Audit
from docferry.app.locate import valid_target
from docferry.app.users import OPERATOR_NAME, User
from docferry.cli.csv_output import print_csv
from docferry.cli.terminal import counted, local_time, out, safe
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.store.audit_log import Event

COLUMNS = ["time", "person", "acting_as", "channel", "action", "query", "results", "source", "path", "id"]
VERBS = {"search": "searched for", "suggest": "typed", "open": "opened", "fetch": "fetched", "download": "downloaded"}


def run(config_file: Path, person: str | None, target: str | None, *, as_csv: bool) -> None:
    config = load_config(config_file)
    catalog = open_catalog(config)
    who = OPERATOR_NAME if person in (OPERATOR_NAME, "operator") else User.parse(person).email
    events = Audit(config, lambda: catalog).events(who, target and valid_target(target))
    if as_csv:
        print_csv(COLUMNS, (row for event in events for row in _rows(event)))
    elif not sum(map(_print, events)):
        out.print("Nothing like that is recorded.")


def _rows(event: Event) -> Iterator[list[object]]:
    """Yield a row for each file, or one with no file."""
    facts: list[object] = [
        event.at.isoformat(timespec="seconds"),
        event.person,
        event.acting_as,
        event.channel,
        event.action,
    ]
    for file in [[one.source, one.path, one.id] for one in event.files] or [["", "", ""]]:
        yield [*facts, event.query, event.total, *file]


def _print(event: Event) -> bool:
    who = f"{event.person} as {event.acting_as}" if event.acting_as else event.person
    what = f"{VERBS[event.action]} {event.query or ''}".rstrip() if event.query or event.total is None else "browsed"
    found = "" if event.total is None else f", {counted(event.total, 'result')}"
    line = Text.assemble(
        f"{local_time(event.at)}  ", safe(who, "bold"), " ", safe(what), (f"  ({event.channel}{found})", "dim")
    )
    out.print(line, soft_wrap=True)
    for file in event.files:
        out.print(safe(f"    {file.source}:{file.path}"), soft_wrap=True)
    return True
