import subprocess
import sys

import pytest

from connectors import Context
from pipelines.depth import MAX_DEPTH
from sync.job import run_job
from sync.progress import Progress
from sync.request import JobRequest
from tests.support.rig import connect

MEGABYTE = 1_000_000
# From a small process, since a child's peak begins at the size of its parent.
PEAK_OF = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in other units elsewhere")
def test_large_logs_are_cut_or_skipped_in_little_memory(rig, folder):
    for number in range(20):
        with folder.find(f"/huge {number}.log").open("wb") as sparse:
            sparse.truncate(500 * MEGABYTE)
        folder.write(f"/large {number}.log", f"line of log {number:02}\n".encode() * (30 * MEGABYTE // 15))
    rig.add(folder)
    # These spare the node most of its work on 40 MB of text.
    rig.config["elasticsearch"]["analyzer"] = "standard"
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})

    job = [sys.executable, "-m", "docferry", "sync", "-c", rig.config_file]
    printed = subprocess.check_output([sys.executable, "-c", PEAK_OF, *job])

    assert int(printed.split()[-1]) * 1024 < 512 * MEGABYTE
    by_status = rig.request("GET", "/{}/_search?size=50&_source=extraction.status")["hits"]["hits"]
    assert (
        sorted(hit["_source"]["extraction"]["status"] for hit in by_status) == ["too_large"] * 20 + ["truncated"] * 20
    )


def largest_exchange(rig):
    """Returns a function that gives the most bytes that a request to the cluster, or an answer, has had since."""
    sizes = []

    def measure(request, answer):
        reply = answer()
        sizes.extend([len(request.body), len(reply.body)])
        return reply

    rig.cluster.fail(lambda _: True, measure)
    return lambda: max(sizes)


def fill_a_shared_folder(cloud, members):
    """With 30 files, which fit in one page of a listing."""
    cloud.mkdir("/all")
    cloud.page_size = 1000
    for number in range(members):
        cloud.share("/all", f"person{number}@example.com")
    for number in range(30):
        cloud.write(f"/all/{number}.txt", b"news")


def forget_sizes(rig):
    """Make the documents as the first release stored them."""
    for hit in rig.hits():
        del hit["_source"]["sync"]["size"]
        rig.request("PUT", f"/{{}}-files/_doc/{hit['_id']}", hit["_source"])


@pytest.mark.proxy("cluster")
@pytest.mark.parametrize("has_sizes", [True, False])
def test_requests_are_bounded_in_bytes_however_many_readers_files_have(rig, dropbox, monkeypatch, has_sizes):
    for name, value in {
        "sync.batching.MAX_BATCH_BYTES": 50_000,
        "sync.fill.pipeline.BATCH_SIZE": 100_000,
        "sync.store.loader.MAX_UNSIZED_READ": 5,
        "pipelines.index.store.scroll.MAX_PAGE_BYTES": 100_000,
        "pipelines.index.store.scroll.ASSUMED_SIZE": 20_000,
    }.items():
        monkeypatch.setattr(name, value)
    fill_a_shared_folder(rig.add(dropbox), members=300)
    largest = largest_exchange(rig)

    rig.sync()
    if not has_sizes:
        forget_sizes(rig)
    dropbox.unshare("/all", "person7@example.com")
    rig.sync(full=True)

    assert largest() < 140_000  # The 30 documents have 500,000 together.
    assert [len(rig.found_by(f"person{number}@example.com")) for number in (7, 8)] == [0, 30]


def test_a_drive_page_that_is_too_large_is_asked_for_in_parts(rig, drive, monkeypatch):
    monkeypatch.setattr("connectors.google_drive.api.client.MAX_ANSWER_SIZE", 60_000)
    fill_a_shared_folder(rig.add(drive), members=50)
    rig.sync()
    drive.unshare("/all", "person7@example.com")
    drive.requests.clear()
    rig.sync(full=True)

    assert min(int(request.query.get("pageSize", 1000)) for request in drive.requests) < 30
    assert [len(rig.found_by(f"person{number}@example.com")) for number in (7, 8)] == [0, 30]


def test_what_is_too_deep_is_left_out_and_reported_until_it_moves_up(rig, source):
    source.page_size = 1000
    rig.add(source).write("/top.txt", b"top")
    source.write("/a" + "/d" * (MAX_DEPTH - 2) + "/last.txt", b"last")
    source.write(too_deep := "/a" + "/d" * (MAX_DEPTH - 1) + "/deep.txt", b"deep")

    for _ in range(2):
        (warning,) = (warning for warning in rig.sync().warnings if "too deep" in warning)
        assert "/a/d/d/d/…/d/d" in warning
        assert set(rig.texts().values()) == {"top", "last"}

    source.move("/a/d", "/b")
    assert "too deep" not in str(rig.sync().warnings)
    assert rig.texts()[too_deep.replace("/a/d", "/b")] == "deep"


def test_the_next_job_removes_what_was_indexed_below_the_limit(rig, drive, monkeypatch):
    drive.page_size = 1000
    rig.add(drive).write("/top.txt", b"top")
    drive.write("/d" * (MAX_DEPTH + 3) + "/deep.txt", b"deep")
    with monkeypatch.context() as unlimited:
        for module in ("model.placement", "model.rules"):
            unlimited.setattr(f"sync.{module}.MAX_DEPTH", 1000)
        rig.sync()

    report = rig.sync()

    assert (report.kind, report.files["deleted"], list(rig.files())) == ("incremental", 1, ["/top.txt"])
    assert len(rig.documents()) == 1 + MAX_DEPTH


@pytest.fixture
def below_1000_folders(folder):
    """Python's own functions for whole trees are recursive."""
    subprocess.check_call(["mkdir", "-p", deepest := folder.find("/d" * 1000)])
    (deepest / "deep.txt").write_text("deep")
    yield "d/" * 1000 + "deep.txt"
    subprocess.check_call(["rm", "-r", folder.find("/d")])


def test_a_file_below_1000_folders_can_be_looked_up_and_explained(rig, folder, below_1000_folders):
    rig.add(folder).write("/top.txt", b"top")
    rig.sync()

    report = run_job(rig.source(), JobRequest(hints=frozenset({below_1000_folders})), Progress())

    assert connect(folder, Context(needs_access=False)).lookup(below_1000_folders).name == "deep.txt"
    assert (report.completed, list(rig.files())) == (True, ["/top.txt"])
    assert "too deep" in rig.run("explain", folder.find(below_1000_folders), "--json").stdout
