"""`docferry demo`: syncs the samples or a folder, and searches them, with no configuration."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import yaml

from docferry.cli.commands.files import search as search_command
from docferry.cli.commands.jobs import sync as sync_command
from docferry.cli.terminal import out, safe
from docferry.config import Config, load_config
from docferry.config.serve import ServeSettings
from docferry.errors import UsageError
from docferry.local.home import Home, home_path
from docferry.wiring import open_catalog
from pipelines.index.search.request import SearchRequest
from sync.request import JobRequest

SAMPLES = Path(__file__).parents[3] / "samples"
SAMPLE_QUERY = "repairing"
PREFIX = "docferry_demo"  # Not docferry-demo, which is the alias of a source named demo.


def run(folder: Path | None, query: str | None, services_from: Path | None) -> bool:
    if folder and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name a folder, or leave it out to use the samples.")
    config_file = _write_config((folder or SAMPLES).resolve())
    config = load_config(config_file)
    if services_from:
        theirs = load_config(services_from, with_sources=False)
        cluster = theirs.elasticsearch.model_copy(update={"index_prefix": PREFIX})
        config = replace(config, elasticsearch=cluster, tika=theirs.tika)

    reports = sync_command.run_jobs(config, [], JobRequest(full=True, allow_deletes=True))
    sync_command.print_reports(reports)
    if not reports[0].completed:
        return False

    if query := query or (_a_word_from(config) if folder else SAMPLE_QUERY):
        out.print()
        out.print(safe(f"Searching for: {query}", "bold green"), end="\n\n")
        search_command.print_results(search_command.find(config, SearchRequest(query=query, size=5)))
    if not services_from:
        _print_next_steps(config_file)
    return True


def _write_config(folder: Path) -> Path:
    """Write a real configuration file, so that the other commands can go on from the demo."""
    home = Home(home_path())
    source = {"type": "folder", "path": str(folder).replace("${", "$${")}
    with home.locked():
        path = home.path / "demo.yml"
        path.write_text(yaml.safe_dump({"elasticsearch": {"index_prefix": PREFIX}, "sources": {"demo": source}}))
    return path


def _a_word_from(config: Config) -> str | None:
    """Pick a word that the synced folder is sure to contain."""
    index = open_catalog(config).index("demo")
    file = index and index.smallest_read_file()
    words: list[str] = re.findall(r"[^\W\d_]{1,30}", file.body[:1000]) if file and file.body else []
    return max(words, key=len, default=None)


def _print_next_steps(config_file: Path) -> None:
    installed = Path(sys.executable).with_name("docferry")
    on_path = shutil.which("docferry")
    program = "docferry" if on_path or not installed.exists() else shlex.quote(os.path.relpath(installed))
    config = shlex.quote(str(config_file))
    out.print("\nThe local services keep running. Next:")
    for command in (f"search -c {config} WORD", f"status -c {config}", "demo FOLDER", "services down"):
        out.print(safe(f"  {program} {command}"), soft_wrap=True)
    out.print("\nTo search in your browser, run")
    out.print(safe(f"  {program} serve -c {config}", "bold"), soft_wrap=True)
    token = home_path() / "serve.token"
    out.print(safe(f"and open {ServeSettings().url}. Sign in with the token that it puts in {token}"), soft_wrap=True)
