"""What the commands tell an operator who wonders what a job would do, or why a file is missing."""

import json

import pytest

from docferry.app.access import UserAccess
from docferry.app.admin.explain import Explainer
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.schema.readers import OPERATOR


def test_a_dry_run_breaks_a_first_sync_down(rig, folder):
    rig.add(folder)
    for path, size in {"/All/HR/a.PDF": 5, "/All/HR/Old/b.pdf": 6, "/All/HR 2/c.txt": 20, "/All/README": 1}.items():
        folder.write(path, b"x" * size)

    added = json.loads(rig.run("sync", "--dry-run", "--json").stdout)[0]["plan"]["added"]

    assert [list(part.values()) for part in added["by_folder"]] == [
        ["/All/HR 2", 1, 20],
        ["/All/HR", 2, 11],
        ["/All", 1, 1],
    ]
    assert [list(part.values()) for part in added["by_type"]] == [[".txt", 1, 20], [".pdf", 2, 11], ["(none)", 1, 1]]
    assert "New files by folder" in rig.run("sync", "--dry-run").stdout


@pytest.mark.parametrize(
    ("vanished", "ending"), [(0, "Check that you meant that."), (1, "1 file has gone from the source.")]
)
def test_the_brake_tells_a_new_rule_from_files_that_have_gone(rig, folder, vanished, ending):
    rig.add(folder, brake={"files": 1})
    for path in ("/Old/a.txt", "/Old/b.txt", "/c.txt", "/d.txt"):
        folder.write(path, b"text")
    rig.sync()
    rig.config["sources"]["files"]["exclude"] = ["/Old/"]
    if vanished:
        folder.delete("/c.txt")

    reason = rig.try_sync().hold.reason

    assert reason.startswith("Your own rules leave out 2 of the 4 indexed files: the `exclude` pattern /Old/.")
    assert reason.endswith(ending)


def test_explain_offers_near_names_and_says_why_a_query_misses(rig, folder):
    rig.add(folder).write("/HR/Holiday policy.txt", b"Staff get four weeks. This is a draft.")
    folder.write("/pay.txt", b"Staff get a bonus.")
    rig.sync()
    config = load_config(rig.config_file)

    def explain(target, query=None):
        return Explainer(config, open_catalog(config), UserAccess(OPERATOR), query).explain(target)[0]

    assert explain("holliday polcy.docx").similar == explain("/Old/holiday").similar == ["/HR/Holiday policy.txt"]
    assert explain("invoice.pdf").similar == []
    answers = {
        "weeks": "It is result 1 of 1.",
        "staff -draft": "It is not a result. It is left out by -draft.",
        "weeks type:pdf": "It is not a result. It does not meet type:pdf.",
        "staff bonus": "lack: bonus. Other files have every keyword",
    }
    for query, answer in answers.items():
        assert answer in explain("Holiday policy.txt", query).query
