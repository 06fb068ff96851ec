"""The operator's status page."""

import shutil

import lxml.html
import pytest

from tests.support.server import Reply

pytestmark = pytest.mark.usefixtures("with_oidc")


@pytest.fixture
def shown(get):
    def shown(path):
        page = lxml.html.fromstring(get("/status").text)
        return [" ".join(element.text_content().split()) for element in page.xpath(path)]

    return shown


def test_it_opens_with_one_line_and_puts_a_broken_source_first(rig, folder, dropbox, shown):
    rig.add(dropbox, "box").write("/a.txt", b"alpha")
    rig.add(folder).write("/b.txt", b"beta")
    rig.sync("box")
    assert shown("//h1") == ["Search works, and files is not up to date yet"]
    rig.sync()
    assert (shown("//h1"), shown("//h2")) == (["All is well: 2 files are in the index"], ["box", "files"])

    shutil.rmtree(folder.root)
    rig.try_sync()

    assert (shown("//h1"), shown("//h2")) == (["files needs attention"], ["files", "box"])
    assert ("path" in shown("//code"), "`" in shown("//main")[0]) == (True, False)


@pytest.mark.parametrize("can_be_allowed", [True, False])
def test_a_hold_comes_with_the_remedy_that_works(rig, drive, shown, can_be_allowed):
    drive.write("/Chosen/a.txt", b"alpha")
    rig.add(drive, folders=drive.find("/Chosen").id)
    rig.sync()
    drive.delete("/Chosen/a.txt" if can_be_allowed else "/Chosen")

    assert rig.try_sync().hold.can_be_allowed == can_be_allowed

    assert shown("//*[contains(@class, 'badge')]") == ["Deletions held"]
    assert ("docferry sync files --allow-deletes" in shown("//code")) == can_be_allowed
    assert ("--allow-deletes" in shown("//main")[0]) == can_be_allowed


def test_a_custom_source_shows_its_last_push_and_ids(push, shown):
    assert shown("//*[@class='last']/*") == ["Last push", "never"]

    push({"id": "older", "title": "Knots", "body": "bowline"})
    push({"id": "<newer>", "title": "No body"})

    assert shown("//*[@class='last']/dd") == shown("//tbody/tr[1]/td[3]/time")
    assert shown("//td//code") == ["<newer>", "<newer>", "older"], "it is also listed as having no text"


@pytest.mark.proxy("cluster")
def test_only_the_operator_is_told_why_the_cluster_is_down(rig, folder, get):
    rig.add(folder)
    operator, person = rig.browser(), rig.browser("ann@example.com")
    operator.post("/sign-in", data={"token": "the-token"})
    rig.cluster.fail("", Reply(500, {"error": "down"}))

    for answer in (operator.get("/status"), get("/status")):
        assert (answer.status_code, "The search cluster is down" in answer.text) == (503, True)
        assert rig.cluster.url in answer.text
    assert rig.cluster.url in rig.browser().post("/sign-in", data={"token": "the-token"}).text
    assert rig.cluster.url not in person.get("/status").text
