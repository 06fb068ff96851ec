"""`docferry explain`: says why a file is or is not found."""

from pathlib import Path

from rich.table import Table
from rich.text import Text

from docferry.app.access import AccessResolver
from docferry.app.admin.explain import Explainer, Explanation
from docferry.app.locate import valid_target
from docferry.app.users import User
from docferry.cli.access_warnings import warn_about
from docferry.cli.terminal import local_time, out, print_json, safe
from docferry.config import load_config
from docferry.wiring import open_catalog


def run(config_file: Path, target: str, email: str | None, query: str | None, *, as_json: bool) -> None:
    target = valid_target(target)
    config = load_config(config_file)
    catalog = open_catalog(config)
    access = AccessResolver(config, lambda: catalog).resolve(user := User.parse(email))
    warn_about(user, access)
    explanations = Explainer(config, catalog, access, query).explain(target)
    if as_json:
        print_json([explanation.model_dump(mode="json") for explanation in explanations])
        return
    for explanation in explanations:
        _print(explanation)


def _print(explanation: Explanation) -> None:
    out.print(safe(f"{explanation.source}:{explanation.path}", "bold"), soft_wrap=True)
    verdict = Text("Found. ", "green") if explanation.findable else Text("Not found. ", "yellow")
    details = {
        "Query": explanation.query,
        "Text": explanation.status and f"{explanation.status}. {explanation.reason}",
        "Next retry": explanation.retry_at and f"with the first job after {local_time(explanation.retry_at)}",
        "Meaning": explanation.embedding,
        "Held since": explanation.held_at and local_time(explanation.held_at),
        "Readers": ", ".join(explanation.readers),
        "Denied": ", ".join(explanation.denied),
        "Link": explanation.url,
    }
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row("  Search", verdict + safe(explanation.why))
    for name, value in details.items():
        if value:
            table.add_row(f"  {name}", safe(value))
    for number, path in enumerate(explanation.similar):
        table.add_row("" if number else "  Similar", safe(path))
    out.print(table)
    out.print()
