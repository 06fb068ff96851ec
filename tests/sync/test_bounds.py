import os
import subprocess
import sys

import pytest

MEGABYTE = 1_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in other units elsewhere")
def test_large_logs_are_cut_or_skipped_in_little_memory(rig, folder, services):
    for number in range(20):
        with folder.find(f"/huge {number}.log").open("wb") as sparse:
            sparse.truncate(500 * MEGABYTE)
        folder.write(f"/large {number}.log", f"line of log {number:02}\n".encode() * (30 * MEGABYTE // 15))
    rig.add(folder)
    rig.config["tika"]["url"] = services.addresses()["tika"]  # The proxy would keep a copy of each.

    job = subprocess.Popen([sys.executable, "-m", "docferry", "sync", "-c", rig.config_file])
    _, status, usage = os.wait4(job.pid, 0)
    job.returncode = status

    assert status == 0
    assert usage.ru_maxrss * 1024 < 512 * MEGABYTE
    by_status = rig.request("GET", "/{}/_search?size=50&_source=extraction.status")["hits"]["hits"]
    assert (
        sorted(hit["_source"]["extraction"]["status"] for hit in by_status) == ["too_large"] * 20 + ["truncated"] * 20
    )


def test_custom_properties_add_no_field(rig, folder):
    rig.add(folder)
    rig.source()
    before = rig.request("GET", "/{}/_mapping")
    for number in range(200):
        page = f'<html><head><meta name="property{number}" content="x"><meta name="date" content="0000-00-00">'
        folder.write(f"/{number}.html", f"{page}</head><body>words".encode())

    assert rig.sync().read == {"ok": 200}
    assert rig.request("GET", "/{}/_mapping") == before
