"""`docferry search`: finds files, and prints one row for each with its true path."""

from dataclasses import replace
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from docferry.app.search import SearchService
from docferry.app.users import User
from docferry.cli.access_warnings import warn_about
from docferry.cli.terminal import counted, err, out, print_json, safe
from docferry.config import Config, load_config
from docferry.wiring import open_catalog
from pipelines.index.search.highlights.snippet import Snippet
from pipelines.index.search.hits.hit import Hit
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import Results

JSON_FIELDS = ("source", "id", "path", "name", "title", "author", "url", "mime_type", "size", "updated_at")


def run(config_file: Path, request: SearchRequest, *, email: str | None, as_json: bool) -> None:
    results = find(load_config(config_file), request, email)
    if as_json:
        print_json(list(map(_as_json, results.hits)))
    else:
        print_results(results)


def find(config: Config, request: SearchRequest, email: str | None = None) -> Results:
    """Search, and tell of a correction or a source left out. Paths are not masked, since an operator reads them."""
    user, catalog = User.parse(email), open_catalog(config, is_interactive=True)
    request = replace(request, merge_copies=False, mask_folders=False)
    response = SearchService(config, lambda: catalog).search(user, request)
    warn_about(user, response.access)
    if response.unsynced:
        err.print(f"Not synced yet: {', '.join(response.unsynced)}. Run `docferry sync`.", style="yellow")
    if response.model_failure:
        err.print(safe(f"Searched by words alone. {response.model_failure}", "yellow"), end="\n\n")
    if response.results.is_corrected:
        err.print(safe(f"Showing results for: {response.results.suggestion}", "yellow"), end="\n\n", soft_wrap=True)
    return response.results


def print_results(results: Results) -> None:
    for hit in results.hits:
        _print_hit(hit)
    if not results.total:
        out.print("No file matches.")
    elif len(results.hits) < results.total:
        out.print(f"{len(results.hits):,} of {counted(results.total, 'file')}. Raise --limit for more.", style="dim")
    else:
        out.print(counted(results.total, "file"), style="dim")


def _as_json(hit: Hit) -> dict[str, object]:
    return {
        **{name: getattr(hit.file, name) for name in JSON_FIELDS},
        "extraction": hit.file.extraction.model_dump(include={"status", "reason"}),
        "held": hit.is_held,
        "missing": hit.missing,
        "pinned": hit.is_pinned,
        "passage": hit.passage,
        "snippets": [*map(vars, hit.snippets), *(vars(one) | {"field": name} for name, one in hit.properties.items())],
    }


def _print_hit(hit: Hit) -> None:
    file = hit.file
    out.print(Text.assemble(safe(file.title, "bold"), ("  (pinned)" if hit.is_pinned else "", "dim")))
    out.print(Text.assemble("  ", safe(f"{file.source}:{file.path}", "cyan")), soft_wrap=True)
    if hit.is_held:
        out.print("  It has gone from the source, and its deletion is held.", style="yellow")
    if hit.snippets:
        out.print(Padding.indent(Text(" … ").join(map(_highlighted, hit.snippets)), 2))
    elif file.extraction.reason:
        out.print(Padding.indent(safe(file.extraction.reason, "dim"), 2))
    for name, snippet in hit.properties.items():
        out.print(Padding.indent(Text.assemble(safe(f"{name}: ", "dim"), _highlighted(snippet)), 2))
    if hit.passage:
        out.print("  Found by meaning", style="dim")
    if hit.notably_missing:
        out.print(Padding.indent(safe(f"Lacks: {', '.join(hit.notably_missing)}", "dim"), 2))
    out.print()


def _highlighted(snippet: Snippet) -> Text:
    return Text().join(safe(piece, "bold yellow" if is_match else "") for piece, is_match in snippet.pieces())
