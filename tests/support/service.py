"""`docferry serve` and `docferry worker`, as processes of their own."""

import json
import os
import time
from contextlib import suppress

import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.support import fork_server

NEVER = {"incremental": "100d", "full": "100d"}


def eventually(condition):
    """Poll until the condition holds, for what happens in another process or thread."""
    for _ in range(600):
        with suppress(AssertionError, requests.ConnectionError):
            if condition():
                return
        time.sleep(0.1)
    assert condition()


class RunningCommand:
    """A command that runs until it is stopped, and logs lines of JSON."""

    def __init__(self, arguments, log_file, **options):
        self._log_file = log_file
        self.process = fork_server.start(*arguments, stdout=os.devnull, stderr=log_file, **options)

    def log(self):
        return list(map(json.loads, self._log_file.read_text().rpartition("\n")[0].splitlines()))

    def logged(self, event):
        return [entry for entry in self.log() if entry["event"] == event]

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Service(RunningCommand):
    def __init__(self, rig, log_file, **options):
        super().__init__(["serve", "--verbose", "-c", rig.config_file], log_file, **options)
        self.url = f"http://127.0.0.1:{rig.config['serve']['port']}"

    def metrics(self, token="the-token"):
        answer = requests.get(f"{self.url}/metrics", headers={"Authorization": f"Bearer {token}"})
        samples = (sample for family in text_string_to_metric_families(answer.text) for sample in family.samples)
        return {(sample.name, *sample.labels.values()): sample.value for sample in samples}

    def listening(self):
        eventually(lambda: self.logged("Running the schedule"))
        return self
