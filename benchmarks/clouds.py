"""Dropbox and Drive, as stand-in servers that make every request wait."""

import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import product

from benchmarks.bench import median_of
from benchmarks.inputs import FILES_IN_A_FOLDER, Prose
from connectors import Item
from tests.support.rig import connect
from tests.support.services.redis_server import redis_server
from tests.support.sources.drive_server import DriveServer
from tests.support.sources.dropbox_server import DropboxServer

FILES = 2000
FILES_FOR_WORKERS = 1200
CHOSEN_FOLDERS = 100


@contextmanager
def cloud(bench, provider, files):
    server, prose = DropboxServer() if provider == "Dropbox" else DriveServer(bench.work), Prose(1)
    server.page_size = 2000 if provider == "Dropbox" else 100  # The most that each gives, with permissions.
    for number in range(files):
        server.create(f"/{number // FILES_IN_A_FOLDER}/{number}.txt", f"Note {number}\n{prose.words(30)}".encode())
    with closing(server):
        yield server


def latency(bench):
    for provider in ("Dropbox", "Drive"):
        with cloud(bench, provider, FILES) as server:
            server.fail(lambda _: True, lambda _, answer: time.sleep(0.05) or answer())
            connector = connect(server)
            files = [item for item in connector.scan() if isinstance(item, Item) and not item.is_folder]
            with bench.timed() as baseline:  # Once, since it is all waiting.
                for file in files:
                    list(connector.read(file.locator))
            config = bench.configure(server.settings())
            (run,) = median_of(lambda config=config: bench.first_sync(config, FILES))
        yield f"{provider}: {baseline.seconds / run.seconds:.1f} times as fast as {baseline.seconds:.0f} s. {run}"


def unchanged(bench):
    for provider in ("Dropbox", "Drive"):
        bench.clear()
        with cloud(bench, provider, 1000) as few, ExitStack() as later:
            names_only = {"text": False, "thumbnails": False}
            bench.sync(small := bench.configure(few.settings(), "few", extraction=names_only))
            (baseline,) = median_of(lambda small=small: bench.sync(small, 0))
            many = later.enter_context(cloud(bench, provider, 100_000))
            many.page_size = 2000
            bench.sync(large := bench.configure(many.settings(), "many", extraction=names_only))
            (run,) = median_of(lambda large=large: bench.sync(large, 0))
        yield f"{provider}, 1,000 files: {baseline}"
        yield f"100,000 files: {run.seconds / baseline.seconds:.2f} times that. {run}"


def chosen_folders(bench):
    with cloud(bench, "Drive", 0) as server:
        for number in range(CHOSEN_FOLDERS):
            server.create(f"/{number}/Folder/{number}.txt", b"Note")
        folders, round_trips = [server.find(f"/{number}/Folder").id for number in range(CHOSEN_FOLDERS)], []
        for chosen in (folders[:1], folders):
            bench.first_sync(config := bench.configure(server.settings() | {"folders": chosen}), len(chosen))
            server.requests.clear()
            bench.sync(config, 0)
            round_trips.append(len(server.requests))
    yield f"With no change: {round_trips[0]} round trips for one folder, {round_trips[1]} for {len(folders)}"


def long_lists(bench):
    for provider, members in product(("Dropbox", "Drive"), (1000, 5000)):
        with cloud(bench, provider, FILES_IN_A_FOLDER) as server:
            for number in range(members):
                server.share("/0", f"person{number}@example.com")
            run = bench.first_sync(bench.configure(server.settings()), FILES_IN_A_FOLDER)
        yield f"{provider}, {FILES_IN_A_FOLDER} files in a folder with {members:,} members: {run}"


def workers(bench):
    with cloud(bench, "Dropbox", FILES_FOR_WORKERS) as server, redis_server() as redis, ExitStack() as running:
        server.fail(server.is_download, lambda _, answer: time.sleep(1) or answer())
        config, seconds = bench.configure(server.settings(), workers={"redis": redis}), []
        for count in (1, 2):
            worker = running.enter_context(bench.start("worker", "-c", config, stderr=subprocess.PIPE))
            running.callback(worker.terminate)
            worker.stderr.readline()
            (run,) = median_of(lambda: bench.first_sync(config, FILES_FOR_WORKERS))
            seconds.append(run.seconds)
            yield f"{count} worker(s), {FILES_FOR_WORKERS:,} files at 1 s a download: {run}"
    yield f"Two are {seconds[0] / seconds[1]:.2f} times as fast as one"
