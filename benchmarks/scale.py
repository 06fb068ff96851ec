"""Folders of very many small files."""

import shutil
import subprocess
import sys
import time

from elasticsearch import helpers

from benchmarks import inputs
from benchmarks.bench import ENVIRONMENT, median_of
from benchmarks.searching import searching
from docferry.config import load_config
from docferry.wiring import Sources
from sync.progress import Progress
from sync.reconcile.run import reconcile
from sync.report import Report
from sync.request import JobRequest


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
    """Once, since it takes over half an hour."""
    few = bench.first_sync(_folder(bench, 20_000), 20_000)
    yield f"First sync of 20,000 files: {few}"
    run = bench.first_sync(config := _folder(bench, 1_000_000), 1_000_000)
    yield f"Of a million, with {run.megabytes / few.megabytes:.2f} times the memory: {run}"
    yield f"A scan that finds no change: {bench.sync(config, 0)}"
    for whose in ("ann@example.com", "--exposed"):
        run = bench.command("access", whose, "--csv", "-c", config)
        with bench.output.open("rb") as lines:
            yield f"access {whose}: {sum(1 for _ in lines) - 1:,} rows. {run}"
    bench.ask("POST", "/{}/_flush")
    size = bench.ask("GET", "/{}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
    yield f"The index: {size / 1e6:.0f} MB"
    yield from searching(config)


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
