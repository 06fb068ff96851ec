from collections.abc import Sequence
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from docferry.app.access import AccessResolver
from docferry.cli.person import access_of
from docferry.cli.terminal import counted, err, out, print_json, safe
from docferry.config import Config, load_config
from docferry.wiring import open_catalog
from pipelines.index.search.highlights import Hit, Results, Snippet, search
from pipelines.index.search.parse import parse_query


def run(config_file: Path, query: str, names: Sequence[str], *, email: str | None, limit: int, as_json: bool) -> None:
    results = find(load_config(config_file), parse_query(query), names, limit, email)
    if as_json:
        print_json([hit.fields | {"snippets": [vars(snippet) for snippet in hit.snippets]} for hit in results.hits])
    else:
        print_results(results)


def find(config: Config, terms: Sequence[str], names: Sequence[str], limit: int, email: str | None = None) -> Results:
    names = config.select(names)
    catalog = open_catalog(config, is_interactive=True)
    resolver = AccessResolver(config, lambda: catalog)
    access = access_of(resolver, email)
    if unsynced := [name for name in names if not catalog.index(name)]:
        err.print(f"Not synced yet: {', '.join(unsynced)}. Run `docferry sync`.", style="yellow")
    return search(resolver.scope(access, names), terms, limit)


def print_results(results: Results) -> None:
    for hit in results.hits:
        _print_hit(hit)
    if not results.total:
        out.print("No file matches.")
    elif len(results.hits) < results.total:
        out.print(f"{len(results.hits):,} of {counted(results.total, 'file')}. Raise --limit for more.", style="dim")
    else:
        out.print(counted(results.total, "file"), style="dim")


def _print_hit(hit: Hit) -> None:
    fields = hit.fields
    out.print(safe(fields["title"], "bold"))
    out.print(Text.assemble("  ", safe(f"{fields['source']}:{fields['path']}", "cyan")), soft_wrap=True)
    if fields["held"]:
        out.print("  It has gone from the source, and its deletion is held.", style="yellow")
    if hit.snippets:
        out.print(Padding.indent(Text(" … ").join(map(_highlighted, hit.snippets)), 2))
    elif extraction := fields.get("extraction"):
        out.print(Padding.indent(safe(extraction["reason"], "dim"), 2))
    out.print()


def _highlighted(snippet: Snippet) -> Text:
    return Text().join(safe(piece, "bold yellow" if is_match else "") for piece, is_match in snippet.pieces())
