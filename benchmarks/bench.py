"""A configuration on the local services, with nothing between it and them, and the means to measure it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

import psutil
import requests
import yaml

from docferry.config import load_config
from docferry.web.application import create_app
from docferry.wiring import Sources

PREFIX = "docferry_bench"
ROUNDS = int(os.environ.get("DOCFERRY_BENCH_ROUNDS", 3))
# As an installed copy has it, with its modules compiled.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@dataclass
class Run:
    seconds: float = 0
    cpu: dict = field(default_factory=dict)
    megabytes: float = 0
    """The most that the command and its child processes held at once."""

    def __str__(self):
        cpu = ", ".join(f"{part} {seconds:.1f}" for part, seconds in self.cpu.items())
        return f"{self.seconds:.2f} s (CPU seconds: {cpu})" + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def median_of(*measures):
    """The measures take turns, so that a slow minute on the machine falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [sorted(runs, key=attrgetter("seconds"))[len(runs) // 2] for runs in zip(*rounds, strict=True)]


class Bench:
    def __init__(self, services):
        self.services, self.urls = services, services.up(["elasticsearch", "tika"])
        self._home, self._work = services.home.path, tempfile.TemporaryDirectory()
        os.chmod(self._work.name, 0o711)  # The folders above a share count towards its readers.
        self.work = Path(self._work.name)
        self.output = self.work / "output"
        self.node = requests.Session()
        self.node.auth, self.node.trust_env = services.node.credentials(), False

    def configure(self, source, name="files", **sections):
        config = {"elasticsearch": {"index_prefix": f"{PREFIX}_{name}"}, "sources": {name: source}, **sections}
        config["extraction"] = {"ocr": "none"} | sections.get("extraction", {})
        (path := self.work / f"{name}.yml").write_text(yaml.safe_dump(config))
        return path

    def ask(self, method, path, body=None):
        answer = self.node.request(
            method, self.urls["elasticsearch"] + path.replace("{}", f"{PREFIX}_files"), json=body
        )
        return answer.json()

    def clear(self):
        for index in self.ask("GET", f"/{PREFIX}*"):
            self.ask("DELETE", f"/{index}")

    def start(self, *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        command = [sys.executable, "-m", "docferry", *map(str, arguments)]
        return psutil.Popen(command, env=ENVIRONMENT, stdout=stdout, stderr=stderr)

    def command(self, *arguments):
        """Measure a whole command, from its start. What it prints is then in the file `self.output`."""
        with self.output.open("wb") as output, self.timed() as run, self.start(*arguments, stdout=output) as job:
            while job.poll() is None:
                with suppress(psutil.Error):
                    held = sum(process.memory_info().rss for process in (job, *job.children()))
                    run.megabytes = max(run.megabytes, held / 1e6)
                with suppress(psutil.TimeoutExpired):
                    job.wait(0.25)
        return run

    def sync(self, config, files=None):
        """`files` is how many it must have read."""
        run = self.command("sync", "--json", "-c", config)
        (report,) = json.loads(self.output.read_bytes())
        assert report["completed"] and files in (None, sum(report["read"].values())), report  # noqa: PT018
        return run

    def first_sync(self, config, files=None):
        self.clear()
        return self.sync(config, files)

    def searcher(self, config):
        """Return a function that asks /api/search as the operator, with no socket in between."""
        app = create_app(Sources(load_config(config), ["files"]), "token", "a secret for the benchmark", bool)
        client, headers = app.test_client(), {"Authorization": "Bearer token"}
        return lambda query: client.get("/api/search", query_string={"q": query}, headers=headers).json

    @contextmanager
    def timed(self):
        run, cpu, began = Run(), self._cpu(), time.monotonic()
        yield run
        run.seconds = time.monotonic() - began
        run.cpu = {part: seconds - cpu[part] for part, seconds in self._cpu().items()}

    def _cpu(self):
        def of_service(key):
            leader = psutil.Process(json.loads((self._home / f"{key}.json").read_text())["pid"])
            return sum(sum(process.cpu_times()[:4]) for process in (leader, *leader.children()))

        ours = os.times()
        return {
            "Tika": of_service("tika"),
            "node": of_service("elasticsearch"),
            "docferry": ours.children_user + ours.children_system,
            "benchmark": ours.user + ours.system,
        }
