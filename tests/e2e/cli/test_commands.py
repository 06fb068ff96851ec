"""The commands, as a user runs them."""

import json
import os
import pty
import subprocess
import sys
import tomllib
from contextlib import suppress

import pytest

from docferry.cli.commands.setup.demo import SAMPLES
from tests.conftest import CHECKOUT
from tests.support.rig import docferry
from tests.support.server import Reply


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen([sys.executable, "-m", "docferry", *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    return screen.decode()


def test_sync_search_and_status(rig, folder, dropbox, tmp_path):
    rig.add(folder).write("/notes.txt", b"The ferry was running late.")
    folder.write("/salaries.pdf", (SAMPLES / "office/salaries.pdf").read_bytes())
    rig.add(dropbox, "box").write("/log.txt", b"It runs on time.")
    assert "never" in rig.run("status").stdout

    synced = rig.run("sync", "--json", env={"DOCFERRY_HOME": str(tmp_path / "home")})

    assert (synced.returncode, synced.stderr) == (0, "")
    assert not (tmp_path / "home").exists(), "with both services configured, nothing is installed"
    assert {job["source"]: job["read"] for job in json.loads(synced.stdout)} == {
        "files": {"ok": 1, "encrypted": 1},
        "box": {"ok": 1},
    }
    hits = json.loads(rig.run("search", "run", "--json").stdout)
    assert {(hit["source"], hit["path"], hit["title"]) for hit in hits} == {
        ("files", "/notes.txt", "The ferry was running late."),
        ("box", "/log.txt", "It runs on time."),
    }
    assert "1 of 2 files" in rig.run("search", "run", "--limit", "1").stdout
    assert "files:" not in rig.run("search", "run", "--source", "box").stdout
    assert "needs a password" in rig.run("search", "salaries").stdout
    status = rig.run("status").stdout
    assert all(words in status for words in ("full", "/salaries.pdf", "encrypted", "needs a password"))


def test_a_terminal_gets_progress_and_highlights_but_no_codes_from_files(rig, folder):
    rig.add(folder).write("/\x1b[2J[bold]:smile:.txt", b"some [red]findable[/red] words")

    assert "files: reading" in on_a_terminal("sync", "-c", rig.config_file)
    screen = on_a_terminal("search", "findable", "-c", rig.config_file)

    assert "[red]\x1b[1;33mfindable\x1b[0m[/red]" in screen
    assert "\\x1b[2J[bold]:smile:.txt" in screen
    assert "\x1b[2J" not in screen


def test_one_failing_source_stops_no_other(rig, folder, dropbox):
    rig.add(dropbox, "box", refresh_token="revoked-token")
    rig.add(folder).write("/a.txt", b"alpha")

    done = rig.run("sync", "--verbose")

    assert done.returncode == 1
    assert "error: box: Dropbox rejected `refresh_token`" in done.stderr
    assert rig.texts() == {"/a.txt": "alpha"}
    status = rig.run("status").stdout
    assert "box stopped: Dropbox rejected" in status
    assert "revoked-token" not in done.stdout + done.stderr + status


@pytest.mark.proxy("tika")
@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("url", "http://127.0.0.1:{closed_port}", "does not answer (Connection refused)"),
        ("url", "{tika}", "does not answer as Elasticsearch does"),
        ("password", "wrong-password", "rejected our credentials"),
        ("analyzer", "klingon", "klingon"),
    ],
)
def test_a_cluster_that_cannot_be_used_gets_one_line(rig, folder, closed_port, setting, value, cause):
    rig.add(folder)
    rig.config["elasticsearch"][setting] = value.format(closed_port=closed_port, tika=rig.tika.url)

    done = rig.run("sync")

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
    assert "wrong-password" not in done.stderr


@pytest.mark.proxy("cluster")
@pytest.mark.parametrize("reply", [Reply(200, b"<p>Sign in", {"Content-Type": "text/html"}), Reply(200, {"ok": True})])
def test_something_else_at_the_clusters_address_is_named(rig, folder, reply):
    rig.add(folder)
    rig.cluster.fail("", reply)

    assert "does not answer as Elasticsearch does" in rig.run("sync").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sync", "nowhere"], "no source named nowhere"),
        (["search", " "], "query is empty"),
        (["extract", "missing.pdf"], "No such file"),
        (["extract", "."], "is not a file"),
        (["demo", "missing"], "is not a folder"),
    ],
)
def test_bad_usage_gets_one_line_and_status_2(rig, folder, arguments, cause):
    rig.add(folder)

    done = rig.run(*arguments)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_the_version_is_the_projects_and_needs_no_configuration(tmp_path):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]

    done = docferry("--version", cwd=tmp_path, forked=False)

    assert (done.returncode, done.stdout, done.stderr) == (0, f"docferry {project['version']}\n", "")


def test_a_missing_configuration_is_named(tmp_path):
    done = docferry("sync", cwd=tmp_path)

    assert done.returncode == 2
    assert "There is no config.yml" in done.stderr


def test_extract_shows_what_a_sync_would_index(rig, folder):
    rig.add(folder).write("/named wrongly.txt", (SAMPLES / "fleet/inspection.pdf").read_bytes())
    rig.sync()

    shown = json.loads(docferry("extract", "named wrongly.txt", "--json", cwd=folder.root).stdout)

    indexed = rig.files()["/named wrongly.txt"]
    assert shown.items() >= {"mime_type": "application/pdf", "title": "Safety inspection"}.items()
    assert shown.pop("extraction").items() <= indexed["extraction"].items()
    assert (shown | {"source": "files"}).items() <= indexed.items()
    assert indexed["body"] in docferry("extract", "named wrongly.txt", cwd=folder.root).stdout


def test_the_demo_finds_samples_and_then_only_a_folder_of_ones_own(services, folder, tmp_path):
    samples = docferry("demo", cwd=tmp_path)
    assert samples.returncode == 0
    assert "demo:/fleet/maintenance_plan.docx" in samples.stdout

    folder.write("/mine.txt", b"a lighthouse")
    own = docferry("demo", folder.root, cwd=tmp_path)
    assert "demo:/mine.txt" in own.stdout
    assert "No file matches" in docferry("search", "lifeboats", "-c", services.home.path / "demo.yml").stdout
