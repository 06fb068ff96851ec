import gc
import json
import os
import re
import shutil
import socket
import sys
import tempfile
import threading
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import pytest
import stamina
from cryptography.hazmat.primitives import serialization

from connectors import deadlines
from docferry.cli import GC_THRESHOLD
from docferry.local import search_node, tika_server
from docferry.local.manager import LocalServices
from docferry.web.auth import oidc
from pipelines.extract.extractor import Extractor
from pipelines.extract.settings import ExtractionSettings, TikaSettings
from pipelines.extract.tika.pool import Tika
from tests.support import fork_server
from tests.support.rig import Rig
from tests.support.services.embeddings_server import EmbeddingsServer
from tests.support.services.oidc_server import OidcServer
from tests.support.sources.drive_server import DriveServer
from tests.support.sources.dropbox_server import DropboxServer
from tests.support.sources.graph_server import GraphServer
from tests.support.sources.local_folder import LocalFolder
from tests.support.sources.s3_server import Bucket
from tests.support.sources.samba import Share, file_server
from tests.support.sources.web_servers import ScriptedSite

CHECKOUT = Path(__file__).parent.parent
CACHE = CHECKOUT / ".cache"
RAM_DISK, MIN_RAM_DISK_ROOM = Path("/dev/shm"), 3_000_000_000
HUGE_PAGES = ["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else []
# For Tika, and a node that one test starts. They have too little to do for the optimising compiler to pay.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m", *HUGE_PAGES]
SHARED_NODE_JVM = [
    # With every core busy, threads that work side by side only add to the tests' time.
    *("-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1"),
    # This node has enough to do for the optimising compiler to pay, if that inlines less than it would.
    *("-XX:FreqInlineSize=120", "-XX:MaxInlineLevel=6", "-XX:InlineSmallCode=800"),
    # Stack traces and Netty's safe buffers are paid for in very many requests. Remove the first to debug the node.
    *("-XX:-StackTraceInThrowable", "-Dio.netty.noUnsafe=false"),
    *("-Xms1g", *HUGE_PAGES),
]
# Only back-offs and poll intervals belong here. A timeout that a busy machine could meet is for one test to set.
SHORT_WAITS = {
    "connectors.folder.watching.QUIET_MS": 20,
    "connectors.folder.watching.REPORT_INTERVAL_MS": 100,
    "connectors.http.MIN_PAUSE": 0,
    "docferry.config.watcher.POLL_INTERVAL": 0.1,
    "docferry.embedding_loop.POLL_INTERVAL": 0.1,
    "docferry.migrator.POLL_INTERVAL": 0.1,
    "docferry.scheduler.CONTROLS_POLL": 0.3,
    "docferry.scheduler.MIN_BACKOFF": 0.1,
    "docferry.scheduler.STANDBY_POLL": 0.1,
    "docferry.web.listener.PORT_POLL_INTERVAL": 0.1,
    "docferry.workers.worker.HEARTBEAT_INTERVAL": 0.2,
    "pipelines.extract.tika.pool.RESTART_POLL_INTERVAL": 0.05,
    "pipelines.extract.tika.pool.RESTART_TIMEOUT": 0,
    "pipelines.index.cluster.MIN_BACKOFF": 0,
    "sync.runner.LEASE_RETRY_INTERVAL": 0.1,
    "sync.store.lease.POLL_INTERVAL": 0.05,
}


def pytest_configure(config):
    # Keeps the tests away from the user's services. It lasts, so that only the first run downloads them.
    os.environ["DOCFERRY_HOME"] = str(CACHE / "home")
    # boto3 must find neither this machine's AWS settings nor its metadata service.
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull
    )
    # Loading a key checks its primes, and each of some thousand connectors loads the same one.
    serialization.load_pem_private_key = cache(serialization.load_pem_private_key)
    deadlines.install()
    gc.set_threshold(GC_THRESHOLD)
    # The Elasticsearch client would trace each request, for nobody.
    os.environ["OTEL_PYTHON_INSTRUMENTATION_ELASTICSEARCH_ENABLED"] = "false"
    tika_server.JVM_OPTIONS += QUICK_JVM
    fork_server.limits["docferry.local.search_node.JAVA_OPTIONS"] = [*search_node.JAVA_OPTIONS, *QUICK_JVM]
    fork_server.limits["docferry.local.tika_server.JVM_OPTIONS"] = tika_server.JVM_OPTIONS
    search_node.JAVA_OPTIONS[:] = [*(one for one in search_node.JAVA_OPTIONS if "G1" not in one), *SHARED_NODE_JVM]
    local = LocalServices()
    # Parallel workers share the services, so it is for their controller to stop them.
    if not hasattr(config, "workerinput") and not all(local.addresses().values()):
        if not local.addresses()["elasticsearch"]:
            _keep_data_in_memory(config, local.home)
        config.add_cleanup(local.down)


def _keep_data_in_memory(config, home):
    """Each test makes and deletes indexes, and the node waits for the disk several times for each."""
    if not RAM_DISK.is_dir() or shutil.disk_usage(RAM_DISK).free < MIN_RAM_DISK_ROOM:
        return
    with home.locked():
        home.services.mkdir(exist_ok=True)
        if (data := home.services / "data").is_symlink():
            data.unlink()
        shutil.rmtree(data, ignore_errors=True)
        data.symlink_to(in_memory := tempfile.mkdtemp(prefix="docferry-tests-", dir=RAM_DISK))
    config.add_cleanup(data.unlink)
    config.add_cleanup(partial(shutil.rmtree, in_memory))


def pytest_collection_finish():
    gc.freeze()  # The imported modules stay to the end, so no garbage collection needs to walk them.


@pytest.fixture
def tmp_path(tmp_path):
    """Open to pass through, since the folders above a share count towards its readers. pytest closes its own."""
    for folder in (tmp_path, *tmp_path.parents):
        if "pytest-of-" in str(folder):
            folder.chmod(0o711)
    return tmp_path


@pytest.fixture(scope="session")
def services():
    local = LocalServices()
    local.up(["elasticsearch", "tika"])
    return local


@pytest.fixture
def set_limit(monkeypatch):
    """Set a constant by its dotted name, both in this process and in the commands that the test then starts."""

    def set_limit(name, value):
        monkeypatch.setattr(name, value)
        monkeypatch.setitem(fork_server.limits, name, value)

    return set_limit


@pytest.fixture(autouse=True)
def short_waits(set_limit):
    for name, value in SHORT_WAITS.items():
        set_limit(name, value)
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


@pytest.fixture
def through_tika(set_limit):
    """Sends prose to Tika too. Tests of jobs use it as the cheapest file, and count or break Tika's requests."""
    set_limit("pipelines.extract.text.prose.BEGINS_AS_PROSE", re.compile("(?!)"))


@pytest.fixture
def rig(request, services, tmp_path):
    proxies = {name for mark in request.node.iter_markers("proxy") for name in mark.args}
    if "tika" in proxies:
        request.getfixturevalue("through_tika")
    with closing(Rig(services, tmp_path, proxies)) as rig:
        yield rig


@pytest.fixture
def extract(services):
    tika = Tika(TikaSettings(url=services.addresses()["tika"]))

    def extract(data, **settings):
        with tempfile.TemporaryFile() as file:
            file.write(data)
            return Extractor(tika, ExtractionSettings(**settings)).extract(file)

    return extract


@pytest.fixture
def folder(tmp_path):
    return LocalFolder(tmp_path / "share")


@pytest.fixture
def dropbox():
    with closing(DropboxServer()) as server:
        yield server


@pytest.fixture
def drive(tmp_path):
    with closing(DriveServer(tmp_path)) as server:
        yield server


@pytest.fixture
def graph(tmp_path):
    with closing(GraphServer(tmp_path)) as server:
        yield server


@pytest.fixture
def bucket():
    with closing(Bucket()) as server:
        yield server


@pytest.fixture
def site():
    with closing(ScriptedSite()) as server:
        yield server


@pytest.fixture(scope="session")
def samba():
    with file_server() as server:
        yield server


@pytest.fixture
def share(samba):
    return Share(samba)


@pytest.fixture
def model():
    with closing(EmbeddingsServer()) as server:
        yield server


@pytest.fixture(params=["folder", "dropbox", "drive"])
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["dropbox", "drive"])
def cloud(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def corpus():
    """Real files of many formats, which are not ours to publish. Each has its `path` beside its known answers."""
    root = Path(os.environ.get("DOCFERRY_CORPUS") or CHECKOUT.parent / "shared/corpus")
    if not root.is_dir():
        pytest.skip("the corpus of real files is absent: set DOCFERRY_CORPUS to its folder")
    entries = map(json.loads, (root / "manifest.jsonl").read_bytes().splitlines())
    return {entry["file"]: entry | {"path": root / "files" / entry["file"]} for entry in entries}


@pytest.fixture
def closed_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def with_oidc(rig, closed_port):
    """Lets people at example.com have sessions."""
    issuer = f"http://127.0.0.1:{closed_port}"
    rig.config["serve"] = {
        "oidc": {"issuer": issuer, "client_id": "id", "client_secret": "s", "domains": "example.com"}
    }


@pytest.fixture
def provider(request, monkeypatch):
    with closing(OidcServer()) as server:
        server.kind = getattr(request, "param", server.kind)
        if server.kind == "google":
            monkeypatch.setattr(oidc, "GOOGLE", server.issuer)
        yield server


@pytest.fixture
def gate():
    """Holds a request until it is set."""
    yield (released := threading.Event())
    released.set()
