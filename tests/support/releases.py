"""Records what a released docferry stores in the cluster, and puts such a recording back for a test.

To record a release, start the local services and run

    DOCFERRY_HOME=.cache/home .venv/bin/python -m tests.support.releases COMMIT tests/data/format-N.ndjson
"""

import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import requests

from docferry.cli.commands.setup.demo import SAMPLES
from docferry.local.daemon import free_port
from docferry.local.manager import LocalServices
from tests.support.rig import Rig
from tests.support.server import Reply
from tests.support.service import NEVER, Service
from tests.support.sources.drive_server import DriveServer
from tests.support.sources.dropbox_server import DropboxServer

ANN, BOB = "ann@example.com", "bob@example.com"
PREFIX = "recorded"
PAGE = b'<html><head><title>Tides</title><meta name="harbour" content="Bergen"></head><body>spring tide</body></html>'


def set_up_sources(rig, drive, dropbox):
    """Configure three sources, and give the stand-ins the files that the recorded release first saw."""
    drive.write("/Crew/rota.txt", b"night watch")
    drive.write("/Crew/tides.html", PAGE)
    drive.write("/inspection.pdf", (SAMPLES / "fleet/inspection.pdf").read_bytes())
    drive.write("/salaries.pdf", (SAMPLES / "office/salaries.pdf").read_bytes())
    drive.share("/Crew", ANN)
    for name in ("kept", "lost", "unreadable"):
        dropbox.write(f"/{name}.txt", f"{name} cargo".encode())
    rig.add(drive, "drive", extraction={"fields": {"harbour": {"property": "harbour", "stored": False}}})
    rig.add(dropbox, "box", brake={"files": 1})
    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token", "readers": [f"user:{ANN}"]}


def lose_files(dropbox):
    """Delete enough for the brake to hold."""
    dropbox.delete("/lost.txt")
    dropbox.delete("/unreadable.txt")


def restore(rig, recording):
    """Create the recorded indexes under the rig's prefix, with every document exactly as it was stored."""
    for line in recording.read_text("utf-8").splitlines():
        entry = json.loads(line.replace(f'"{PREFIX}', f'"{rig.prefix}'))
        if "id" in entry:
            path = f"/{entry['index']}/_doc/{requests.utils.quote(entry['id'], safe='')}"
            rig.request("PUT", path, entry["source"])
        else:
            rig.request("PUT", f"/{entry.pop('index')}", entry)
    rig.request("POST", "/{}.*/_refresh")


def _use(release, rig, drive, dropbox):
    """Leave a previous index, held deletions, a failed file, pushed documents and an external identity."""
    set_up_sources(rig, drive, dropbox)
    rig.tika.fail("unreadable", Reply(500))
    assert rig.run("sync", cwd=release, forked=False).returncode == 0
    ours = rig.pipeline()
    shouting = {"uppercase": {"field": "body", "ignore_missing": True}}
    rig.request("PUT", "/_ingest/pipeline/{}", ours | {"processors": [shouting]})
    assert rig.run("rebuild", "drive", cwd=release, forked=False).returncode == 0
    rig.request("PUT", "/_ingest/pipeline/{}", ours)
    lose_files(dropbox)
    assert "held" in rig.run("sync", cwd=release, forked=False).stderr

    rig.config |= {"serve": {"port": free_port(), "token": "the-token"}, "schedule": NEVER}
    service = Service(rig, release / "serve.log", cwd=release, forked=False).listening()
    try:
        documents = [
            {"id": "1", "title": "Knots", "body": "bowline and hitch", "rating": 4.5, "tags": ["rope", "deck"]},
            {"id": "2", "title": "Pay", "body": "bonus scheme", "_allow_permissions": ["Officers"]},
        ]
        calls = {
            "documents/bulk_create": {"json": documents},
            "files": {"files": {"file": ("tides.html", PAGE)}, "data": {"document": '{"id": "3"}'}},
            "external_identities": {"json": {"external_user_id": BOB, "permissions": ["Officers"]}},
        }
        for path, options in calls.items():
            url = f"{service.url}/api/ws/v1/sources/wiki/{path}"
            requests.post(url, headers={"Authorization": "Bearer wiki-token"}, **options).raise_for_status()
    finally:
        service.stop()


def _dump(rig):
    rig.request("POST", "/{}.*/_refresh")
    for name, index in sorted(rig.request("GET", "/{}.*").items()):
        settings = {key: value for key, value in index["settings"]["index"].items() if key in ("analysis", "query")}
        yield {"index": name, "aliases": index["aliases"], "mappings": index["mappings"], "settings": settings}
        for hit in rig.request("GET", f"/{name}/_search?size=1000")["hits"]["hits"]:
            yield {"index": name, "id": hit["_id"], "source": hit["_source"]}


def record(commit, target):
    with tempfile.TemporaryDirectory() as folder:
        release = Path(folder)
        archive = subprocess.check_output(["git", "archive", commit])
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        with (
            closing(Rig(LocalServices(), release, proxies=["tika"])) as rig,
            closing(DriveServer(release)) as drive,
            closing(DropboxServer()) as dropbox,
        ):
            _use(release, rig, drive, dropbox)
            lines = (json.dumps(entry).replace(rig.prefix, PREFIX) for entry in _dump(rig))
            Path(target).write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    record(*sys.argv[1:])
