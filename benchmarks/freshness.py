"""How long a change takes to become searchable under `docferry serve`. Run: python -m benchmarks.freshness"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from docferry.local.daemon import free_port
from docferry.local.manager import LocalServices
from tests.support.dropbox_server import DropboxServer
from tests.support.local_folder import LocalFolder
from tests.support.rig import Rig

CHANGES = 10


def wait_for(rig, word):
    while not rig.request("GET", f"/{{}}/_count?q=body:{word}")["count"]:
        time.sleep(0.05)


def measure(services, work, source, files):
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
                wait_for(rig, f"word{number}")
                seconds.append(time.monotonic() - began)
            service.terminate()
        del seconds[0]  # It waited for the service to start.
        median, most = statistics.median(seconds), max(seconds)
        print(f"{type(source).__name__}, {files:,} files: median {median:.1f} s, most {most:.1f} s")


if __name__ == "__main__":
    services = LocalServices()
    services.up(["elasticsearch", "tika"])
    for make, files in ((lambda _: DropboxServer(), 1000), (LocalFolder, 50_000)):
        with tempfile.TemporaryDirectory() as work, closing(make(Path(work, "share"))) as source:
            source.page_size = 2000
            measure(services, Path(work), source, files)
