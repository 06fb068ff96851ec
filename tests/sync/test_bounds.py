import subprocess
import sys

import pytest

MEGABYTE = 1_000_000
# From a small process, since a child's peak begins at the size of its parent.
PEAK_OF = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in other units elsewhere")
def test_large_logs_are_cut_or_skipped_in_little_memory(rig, folder, services):
    for number in range(20):
        with folder.find(f"/huge {number}.log").open("wb") as sparse:
            sparse.truncate(500 * MEGABYTE)
        folder.write(f"/large {number}.log", f"line of log {number:02}\n".encode() * (30 * MEGABYTE // 15))
    rig.add(folder)
    rig.config["tika"]["url"] = services.addresses()["tika"]  # The proxy would keep a copy of each.

    job = [sys.executable, "-m", "docferry", "sync", "-c", rig.config_file]
    printed = subprocess.check_output([sys.executable, "-c", PEAK_OF, *job])

    assert int(printed.split()[-1]) * 1024 < 512 * MEGABYTE
    by_status = rig.request("GET", "/{}/_search?size=50&_source=extraction.status")["hits"]["hits"]
    assert (
        sorted(hit["_source"]["extraction"]["status"] for hit in by_status) == ["too_large"] * 20 + ["truncated"] * 20
    )
