"""How long a change takes to become searchable under `docferry serve`."""

import statistics
import subprocess
import sys
import time
from contextlib import closing

from docferry.local.daemon import free_port
from tests.support.rig import Rig
from tests.support.sources.dropbox_server import DropboxServer
from tests.support.sources.local_folder import LocalFolder

CHANGES = 10


def freshness(bench):
    for make, files in ((lambda _: DropboxServer(), 1000), (LocalFolder, 50_000)):
        (work := bench.work / f"fresh-{files}").mkdir()
        with closing(make(work / "share")) as source:
            source.page_size = 2000
            yield _measure(bench.services, work, source, files)


def _wait_for(rig, word):
    while not rig.request("GET", f"/{{}}/_count?q=body:{word}")["count"]:
        time.sleep(0.05)


def _measure(services, work, source, files):
    with closing(Rig(services, work)) as rig:
        for number in range(files):
            source.write(f"/{number % 100}/{number}.txt", b"filler")
        rig.add(source)
        rig.config["serve"] = {"port": free_port(), "token": "benchmark"}
        rig.sync()
        command = [sys.executable, "-m", "docferry", "serve", "-c", rig.config_file]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as service:
            seconds = []
            for number in range(CHANGES + 1):
                began = time.monotonic()
                source.write(f"/new{number}.txt", f"word{number}".encode())
                _wait_for(rig, f"word{number}")
                seconds.append(time.monotonic() - began)
            service.terminate()
        del seconds[0]  # It waited for the service to start.
        median, most = statistics.median(seconds), max(seconds)
        return f"{type(source).__name__}, {files:,} files: median {median:.1f} s, most {most:.1f} s"
