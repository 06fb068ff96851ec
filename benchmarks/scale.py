"""Folders of very many small files."""

import shutil
import statistics
import subprocess
import sys
import time

from elasticsearch import helpers

from benchmarks import inputs
from benchmarks.bench import ENVIRONMENT, median_of
from docferry.config import load_config
from docferry.wiring import Sources
from pipelines.index.schema.readers import Viewer
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import search
from pipelines.index.search.scope import Scope
from sync.progress import Progress
from sync.reconcile.run import reconcile
from sync.report import Report
from sync.request import JobRequest

QUERIES = 100


def _folder(bench, count):
    return bench.configure({"type": "folder", "path": str(inputs.small_files(count)), "readers": ["anyone"]})


def reconciling(bench):
    config = load_config(bench.configure({"type": "folder", "path": str(inputs.small_files(100_000))}))
    sources, written = Sources(config, ["files"]), []

    def ours():
        bench.clear()
        source = sources.open("files")
        with bench.timed() as run:
            reconcile(source, JobRequest(), Report(source="files"), Progress())
        source.index.refresh()
        with sources.catalog().cluster.client() as client:
            written[:] = written or [
                {"_id": hit["_id"], "_source": hit["_source"]} for hit in helpers.scan(client, index=source.index.alias)
            ]
        return run

    def bulk_alone():
        bench.clear()
        alias = sources.open("files").index.alias
        with bench.timed() as run, sources.catalog().cluster.client() as client:
            helpers.bulk(client, written, index=alias, pipeline=config.elasticsearch.pipeline)
        return run

    run, baseline = median_of(ours, bulk_alone)
    yield f"helpers.bulk of {len(written):,} documents: {baseline}"
    yield f"Reconciling: {run.seconds / baseline.seconds:.2f} times that. {run}"


def memory(bench):
    syncs = (lambda count=count: bench.first_sync(_folder(bench, count), count) for count in (20_000, 200_000))
    few, many = median_of(*syncs, by="megabytes")
    yield f"20,000 files: {few.megabytes:.0f} MB. {few}"
    yield f"200,000 files: {many.megabytes:.0f} MB, {many.megabytes / few.megabytes:.2f} times that. {many}"
    yield from _searching(bench, 200_000)


def resuming(bench):
    """Both jobs read the same files. The second has as many others beside them that were read before."""
    old, new = bench.work / "share/old", bench.work / "share/new"
    shutil.copytree(inputs.small_files(10_000), new)
    config = bench.configure({"type": "folder", "path": str(new.parent), "readers": ["anyone"]})

    def first():
        shutil.rmtree(old, ignore_errors=True)
        return bench.first_sync(config, 10_000)

    def beside_old_files():
        shutil.copytree(inputs.small_files(10_001), old)
        away = new.rename(bench.work / "away")
        bench.first_sync(config, 10_001)
        away.rename(new)
        return bench.sync(config, 10_000)

    baseline, run = median_of(first, beside_old_files)
    yield f"A first sync of 10,000 files: {baseline}"
    yield f"The same beside 10,000 old ones: {run.seconds / baseline.seconds:.2f} times that. {run}"


def million(bench):
    """Once, since it takes most of an hour."""
    run = bench.first_sync(config := _folder(bench, 1_000_000), 1_000_000)
    bench.ask("POST", "/{}/_flush")
    size = bench.ask("GET", "/{}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
    yield f"First sync: {run.megabytes:.0f} MB, and an index of {size / 1e6:.0f} MB. {run}"
    again = bench.sync(config, 0)
    yield f"A scan that finds no change: {again.megabytes:.0f} MB. {again}"
    yield from _searching(bench, 1_000_000)


def reviewing(bench):
    """The source is paused, since a review needs only names and readers."""
    bench.command("pause", "files", "-c", config := _folder(bench, 1_000_000))
    bench.sync(config, 0)
    for whose in ("ann@example.com", "--exposed"):
        run = bench.command("access", whose, "--csv", "-c", config)
        with bench.output.open("rb") as lines:
            yield f"access {whose}: {sum(1 for _ in lines) - 1:,} rows, {run.megabytes:.0f} MB. {run}"


def starting(bench):
    def show_help():
        with bench.timed() as run:
            subprocess.run(
                [sys.executable, "-m", "docferry", "--help"], env=ENVIRONMENT, capture_output=True, check=True
            )
        return run

    def first_name(count):
        bench.clear()
        config = _folder(bench, count)
        with bench.timed() as run:
            job = bench.start("sync", "-c", config)
            while not bench.ask("GET", "/{}/_count?q=name:txt").get("count"):
                time.sleep(0.05)
        with job:
            job.kill()
        return run

    yield f"--help: {median_of(show_help)[0].seconds:.2f} s"
    for count in (20_000, 200_000):
        yield f"First name of {count:,} found after {median_of(lambda n=count: first_name(n))[0].seconds:.1f} s"


def _searching(bench, count):
    catalog, prose = Sources(load_config(_folder(bench, count)), []).catalog(), inputs.Prose(0)
    index, person = catalog.index("files"), Viewer(frozenset({"anyone"}))
    scope = Scope({"files": index}, person)

    def ours(words):
        search(scope, SearchRequest(query=words, with_facets=True, with_thumbnails=True))

    def one_match(words):
        query = {"bool": {"must": {"match": {"body": words}}, "filter": person.filter()}}
        catalog.cluster.search(index.alias, query=query, highlight={"fields": {"body": {}}})

    seconds = {ours: [], one_match: []}
    for words in [prose.words(2) for _ in range(2 * QUERIES)]:
        for ask, times in seconds.items():
            began = time.monotonic()
            ask(words)
            times.append(time.monotonic() - began)
    page, baseline = (statistics.quantiles(times[QUERIES:], n=20) for times in seconds.values())  # Half warm the node.
    for name, twentieths in {"One match query": baseline, "A page with counts": page}.items():
        yield f"{name}, for two words: median {twentieths[9] * 1000:.0f} ms, 95% within {twentieths[18] * 1000:.0f} ms"
    yield f"At the 95th percentile, the page takes {page[18] / baseline[18]:.1f} times as long"
