"""`docferry init --from-workplace-search`, against a stand-in."""

import json
import stat
from contextlib import closing
from datetime import timedelta

import pytest
import yaml

from docferry.config import load_config
from tests.support.rig import docferry
from tests.support.server import Reply
from tests.support.services.workplace_server import API_KEY, SCHEDULE, WorkplaceServer, identity

ANN, BOB = "ann@example.com", "bob@example.com"


@pytest.fixture
def workplace():
    with closing(WorkplaceServer()) as server:
        yield server


@pytest.fixture
def move_in(workplace, tmp_path):
    def move_in(key=API_KEY, url=workplace.url):
        environment = {"WORKPLACE_SEARCH_API_KEY": key}
        return docferry("init", "--from-workplace-search", url, "-c", tmp_path / "new.yml", env=environment)

    return move_in


def document(name, allow=(), deny=()):
    return {"id": name, "title": name, "body": "tide", "_allow_permissions": allow, "_deny_permissions": deny}


def ids_in(path):
    return {one.get("id") or one["external_user_id"] for one in map(json.loads, path.read_text().splitlines())}


def test_custom_sources_move_in_and_nobody_finds_more_than_before(workplace, move_in, rig, tmp_path, monkeypatch):
    people = [identity(ANN, ["ann"], "crew", ANN), identity("7", [BOB], "crew", "temp"), identity("8", ["cy"], "late")]
    safe = [document("crew", ["crew"]), document("staff", ["crew"], ["temp"]), document("own", [ANN]), document("open")]
    wider = [document("word", ["anyone"]), document("address", [BOB]), document("denied", ["crew"], ["late"])]
    workplace.add("Wiki", documents=safe + wider, identities=[*people, identity("eve@example.com", [], "crew")])
    workplace.add("Pay", groups=["HR"], documents=[document("pay", ["crew"]), document("rates")], identities=people)

    done = move_in()

    exports = tmp_path / "new.exports"
    assert (done.returncode, "Only the members of HR" in done.stdout, "username_domain" in done.stdout) == (0, 1, 1)
    assert ids_in(exports / "wiki.review.ndjson") == {"word", "address", "denied", "eve@example.com"}
    assert ids_in(exports / "pay.review.ndjson") == {"pay"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "new.yml", *exports.iterdir())} == {0o600}
    assert not any(API_KEY in path.read_text() for path in (tmp_path / "new.yml", *exports.iterdir()))
    rig.config |= yaml.safe_load((tmp_path / "new.yml").read_text())
    for name, value in (secrets := {"WIKI_TOKEN": "one", "PAY_TOKEN": "two"}).items():
        monkeypatch.setenv(name, value)
    for command in (["check"], *(["import", name, exports / f"{name}.ndjson"] for name in ("wiki", "pay"))):
        assert rig.run(*command, env=secrets).returncode == 0
    found = {email: set(rig.search("tide", email)) for email in (ANN, BOB, "eve@example.com", None)}
    assert found == {
        ANN: {"/crew", "/staff", "/own"},
        BOB: {"/crew"},
        "eve@example.com": set(),
        None: {"/crew", "/staff", "/own", "/open", "/rates"},
    }


def test_settings_are_carried_over_as_text_and_the_rest_is_listed(workplace, move_in, tmp_path, monkeypatch):
    rules = [
        {"filter_type": "path_template", "exclude": "/Legal/**/*"},
        {"filter_type": "file_extension", "exclude": "exe"},
    ]
    windows = [{"job_type": "all", "day": "monday"}, {"job_type": "full", "start": "22:00:00Z", "end": "06:30:00Z"}]
    schedule = SCHEDULE | {"permissions": "PT5M", "blocked_windows": windows}
    features = {"content_extraction": {"enabled": True}, "thumbnails": {"enabled": False}}
    workplace.add("Files", "dropbox", indexing={"rules": rules, "schedule": schedule, "features": features})
    workplace.add("Files", "google_drive", groups=["HR\ntika: {}\x1b[2J"], indexing={"rules": rules})
    workplace.add("Mine", "google_drive", context="private")
    workplace.add("Tickets", "zendesk")
    workplace.add("資料", display={"title_field": "title", "url_field": "link"})
    workplace.synonyms = [["holiday", "time off"], ["${HOME}", "a, b"], ["no", "null"], ["alone"]]

    done = move_in()

    monkeypatch.setenv("FILES_APP_KEY", "key")
    monkeypatch.setenv("CUSTOM_TOKEN", "token")
    config = load_config(tmp_path / "new.yml")
    assert (done.returncode, list(config.sources), config.tika) == (0, ["files", "files-2", "custom"], None)
    box, drive = config.sources["files"].selection, config.sources["files-2"].selection
    assert (box.exclude, box.readers) == (("/Legal/**/*", "*.exe"), None)
    assert (box.schedule.incremental, box.schedule.full) == (timedelta(minutes=5), timedelta(days=3))
    assert "monday 00:00-24:00" in (written := (tmp_path / "new.yml").read_text())
    assert "22:00-06:30" in written
    assert (config.sources["files"].extraction.text, config.sources["files"].extraction.thumbnails) == (True, False)
    assert (drive.readers, bool(drive.rules().excluded_by("/A shared drive/Legal/a.txt"))) == (frozenset(), True)
    assert config.custom["custom"].old_id == workplace.sources[-1]["id"]
    assert config.synonyms == (("holiday", "time off"), ("${HOME}", "a, b"), ("no", "null"))
    assert [word for word in ("quiet_hours", "Mine", "zendesk", "link", "alone") if word not in done.stdout] == []
    assert "\x1b" not in done.stdout
    assert (move_in().returncode, load_config(tmp_path / "new.yml").synonyms) == (2, config.synonyms)


def test_what_cannot_be_read_is_reported_and_opens_nothing(workplace, move_in, tmp_path):
    documents = [document("a", ["crew"], ["temp"]), document("b"), document("c")]
    workplace.add("Wiki", documents=documents, identities=[identity(ANN, ["ann"], "temp")])
    for refused in (move_in(key="hunter2"), move_in(key=""), move_in(url=workplace.url.replace("//", "//me:hunter2@"))):
        assert (refused.returncode > 0, "API key" in refused.stderr, "hunter2" in refused.stderr) == (True, True, False)
    assert list(tmp_path.iterdir()) == []
    workplace.fail("external_identities", Reply(403))
    workplace.fail("cursor", Reply(400))

    done = move_in()

    assert (done.returncode, done.stdout.count("Not all of its"), "not complete" in done.stdout) == (1, 2, True)
    assert [ids_in(tmp_path / f"new.exports/{name}.ndjson") for name in ("wiki", "wiki.review")] == [{"b"}, {"a"}]
