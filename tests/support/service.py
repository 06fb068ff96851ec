"""`docferry serve`, as a process of its own."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import requests
from prometheus_client.parser import text_string_to_metric_families

NEVER = {"incremental": "100d", "full": "100d"}


def eventually(condition):
    for _ in range(600):
        with suppress(AssertionError, requests.ConnectionError):
            if condition():
                return
        time.sleep(0.1)
    assert condition()


class Service:
    def __init__(self, rig, log_file, **options):
        self.url = f"http://127.0.0.1:{rig.config['serve']['port']}"
        self._log_file = log_file
        with log_file.open("w") as log:
            command = [sys.executable, "-m", "docferry", "serve", "--verbose", "-c", rig.config_file]
            self.process = subprocess.Popen(command, stderr=log, **options)

    def logged(self, event):
        lines = self._log_file.read_text().rpartition("\n")[0].splitlines()
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def metrics(self, token="the-token"):
        answer = requests.get(f"{self.url}/metrics", headers={"Authorization": f"Bearer {token}"})
        samples = (sample for family in text_string_to_metric_families(answer.text) for sample in family.samples)
        return {(sample.name, *sample.labels.values()): sample.value for sample in samples}

    def listening(self):
        eventually(lambda: self.logged("Running the schedule"))
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
