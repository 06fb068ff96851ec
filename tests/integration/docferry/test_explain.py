import json

import pytest

from docferry.app.access import AccessResolver
from docferry.app.admin.explain import Explainer
from docferry.app.users import User
from docferry.cli.commands.setup.demo import SAMPLES
from docferry.config import load_config
from docferry.wiring import open_catalog
from tests.support.sources.google_accounts import drive_error

ANN, BOB = "ann@example.com", "bob@example.com"


def explain(rig, target, email=None):
    config = load_config(rig.config_file)
    catalog = open_catalog(config)
    access = AccessResolver(config, lambda: catalog).resolve(User(email))
    (explanation,) = Explainer(config, catalog, access).explain(target)
    return explanation


def test_a_file_is_named_by_path_name_or_link(rig, source):
    rig.add(source).write("/Plans/Büro *1*.txt", b"alpha")
    source.write("/Plans/Büro 11.txt", b"beta")
    rig.sync()
    url = rig.files()["/Plans/Büro *1*.txt"]["url"]

    for target in ("/Plans/Büro *1*.txt", "plans/bu\u0308ro *1*.TXT", "Büro *1*.txt", "files:/Plans/Büro *1*.txt", url):
        assert explain(rig, target).model_dump().items() >= {"path": "/Plans/Büro *1*.txt", "findable": True}.items()


def test_any_of_googles_links_will_do(rig, drive):
    file = rig.add(drive).write("/a.txt", b"alpha")
    rig.sync()

    for link in (
        f"https://docs.google.com/document/d/{file.id}/edit#top",
        f"https://drive.google.com/open?id={file.id}",
    ):
        assert explain(rig, link).path == "/a.txt"


def test_a_file_with_no_text_gives_its_reason_and_next_retry(rig, drive):
    drive.fail(rig.add(drive).write("/a.txt", b"alpha").id + "?", drive_error(403, "downloadQuotaExceeded"))
    drive.write("/salaries.pdf", (SAMPLES / "office/salaries.pdf").read_bytes())
    rig.sync()

    shown = rig.run("explain", "/a.txt").stdout
    assert all(words in shown for words in ("failed", "downloadQuotaExceeded", "Next retry", "user:owner@example.com"))
    (encrypted,) = json.loads(rig.run("explain", "salaries.pdf", "--json").stdout)
    assert (encrypted["status"], encrypted["retry_at"]) == ("encrypted", None)


def test_it_says_by_which_grant_a_person_finds_a_file(rig, drive):
    rig.add(drive).write("/a.txt", b"alpha")
    drive.share("/a.txt", "finance@example.com", type="group")
    rig.config["identities"] = {ANN: "group:finance@example.com"}
    rig.sync()

    for email, words in ((ANN, "its readers include group:finance@example.com"), (BOB, "not among its readers")):
        explanation = explain(rig, "/a.txt", email)
        assert words in explanation.why
        assert explanation.findable == bool(rig.found_by(email))

    drive.delete("/a.txt")
    rig.try_sync()
    assert (explain(rig, "/a.txt").findable, explain(rig, "/a.txt", ANN).findable) == (True, False)
    assert "deletion is held" in explain(rig, "/a.txt", ANN).why


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("/docs/Archive/deep/a.txt", "the `exclude` pattern archive/"),
        ("/other/a.txt", "`include`, which has only /docs/"),
        ("/docs/link.txt", "symbolic link"),
        ("/docs/never.txt", "did not see this file"),
    ],
)
def test_it_says_why_a_file_is_not_in_the_index(rig, folder, path, why):
    rig.add(folder, include="/docs/", exclude=["*.tmp", "archive/"]).write("/docs/a.txt", b"alpha")
    folder.find("/docs/link.txt").symlink_to("a.txt")
    rig.sync()

    for target in (path, str(folder.find(path))):
        explanation = explain(rig, target)
        assert (explanation.indexed, why in explanation.why) == (False, True)


def test_before_the_first_job_it_says_so(rig, folder):
    rig.add(folder)

    assert "not been synced" in explain(rig, "/a.txt").why
