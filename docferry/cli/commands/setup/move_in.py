"""`docferry init --from-workplace-search`: writes a configuration, and exports the custom sources."""

import os
import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog
from pydantic import HttpUrl, ValidationError

from docferry.cli.commands.setup.init import write_config, writing
from docferry.cli.options import DEFAULT_CONFIG
from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, out, print_prose, safe
from docferry.errors import UsageError
from docferry.workplace_search import move as moving
from docferry.workplace_search.client import WorkplaceSearch
from docferry.workplace_search.custom_export import SUFFIX
from docferry.workplace_search.move import Move
from docferry.workplace_search.sources import Variable
from pipelines.settings import LOOPBACK
from sync.custom.transfer import describe_counts

log = structlog.get_logger()

API_KEY = "WORKPLACE_SEARCH_API_KEY"


def run(config_file: Path, url: str, folder: Path | None) -> bool:
    if folder:
        raise UsageError("Give either a folder or --from-workplace-search. You can add the folder as a source later.")
    client, exports = _client(url), config_file.with_name(f"{config_file.stem}.exports")
    for path in filter(os.path.lexists, (config_file, exports)):
        raise UsageError(f"{path} exists already. Move it away, or name another configuration with -c.")
    # A run that breaks off leaves nothing that could pass for a whole export.
    with writing(), TemporaryDirectory(prefix=f"{exports.name}-", dir=config_file.parent) as work:
        (unfinished := Path(work, "exports")).mkdir(0o700)
        move = moving.read(client, unfinished, progress_bar)
        if not move.sources:
            _print_notes("Not carried over", move.notes)
            raise UsageError("No source could be carried over, so nothing was written. Start with `docferry init`.")
        if any(unfinished.iterdir()):
            unfinished.rename(exports)
        write_config(config_file, move.config_text())
    _print_summary(move, config_file, exports)
    return move.is_complete


def _client(url: str) -> WorkplaceSearch:
    try:
        address = HttpUrl(url)
    except ValidationError:
        raise UsageError("--from-workplace-search takes a URL, such as https://search.example.com:3002.") from None
    if address.username or address.password or address.query or address.fragment:
        raise UsageError(f"Give Workplace Search's base URL alone, and put its API key in {API_KEY}.")
    if not re.fullmatch(r"[!-~]+", key := os.environ.get(API_KEY, "").strip()):
        raise UsageError(f"Set {API_KEY} to an API key. Create one in Kibana, under Workplace Search, API keys.")
    if address.scheme == "http" and address.host not in LOOPBACK:
        log.warning("This URL is not https, so the API key and the documents cross the network unencrypted")
    return WorkplaceSearch(str(address), key)


def _print_summary(move: Move, config_file: Path, exports: Path) -> None:
    carried = f"{counted(len(move.sources), 'source')} and {counted(len(move.synonyms), 'synonym set')}"
    print_prose(safe(f"Wrote {config_file}, with {carried}. The notes below are in it too."))
    secrets, sign_ins, imports = [], [], []
    for source in move.sources:
        secrets += [value for value in source.settings.values() if isinstance(value, Variable)]
        exported = []
        if not source.export:
            sign_ins.append(["auth", source.name])
        elif source.export.counts:
            imports.append(["import", source.name, str(file := exports / f"{source.name}{SUFFIX}")])
            exported = [f"Exported {describe_counts(source.export.counts)} to {file}."]
        _print_notes(f"{source.title} is now {source.name} ({source.settings['type']})", exported + source.notes)
    _print_notes("Not carried over", move.notes)
    out.print("\nNext", style="bold")
    if secrets:
        print_prose(safe(f"  Set {', '.join(secrets)}. For a token, choose a new long random text."), hanging=2)
    option = [] if config_file == DEFAULT_CONFIG else ["-c", str(config_file)]
    for words in (*sign_ins, ["check"], *imports, ["sync"]):
        out.print(safe(f"  docferry {shlex.join(words + option)}"), soft_wrap=True)
    if not move.is_complete:
        print_prose(safe("The move is not complete: see above what could not be read. Keep Workplace Search.", "red"))


def _print_notes(title: str, notes: list[str]) -> None:
    out.print()
    print_prose(safe(title, "bold"))
    for note in notes:
        print_prose(safe(f"  - {note}"), hanging=4)
