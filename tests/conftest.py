import json
import os
import socket
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest
import stamina

from connectors import deadlines
from docferry.local.manager import LocalServices
from docferry.web.auth import oidc
from pipelines.extract.extractor import Extractor
from pipelines.extract.settings import ExtractionSettings, TikaSettings
from pipelines.extract.tika.pool import Tika
from tests.support.drive_server import DriveServer
from tests.support.dropbox_server import DropboxServer
from tests.support.local_folder import LocalFolder
from tests.support.oidc_server import OidcServer
from tests.support.rig import Rig

CHECKOUT = Path(__file__).parent.parent
CACHE = CHECKOUT / ".cache"


def pytest_configure(config):
    # Keeps the tests away from the user's services. It lasts, so that only the first run downloads them.
    os.environ["DOCFERRY_HOME"] = str(CACHE / "home")
    deadlines.install()
    local = LocalServices()
    # Parallel workers share the services, so it is for their controller to stop them.
    if not hasattr(config, "workerinput") and not all(local.addresses().values()):
        config.add_cleanup(local.down)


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


@pytest.fixture(autouse=True)
def retries_without_waiting(monkeypatch):
    monkeypatch.setattr("pipelines.extract.tika.pool.RESTART_TIMEOUT", 0)
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


@pytest.fixture
def rig(services, tmp_path):
    with closing(Rig(services, tmp_path)) as rig:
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
