"""The web connector, on a real site behind the real nginx, and through the commands."""

import json
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.server import Reply
from tests.support.sources.web_servers import Nginx, page

MANUAL = next(Path("/usr/share/doc").glob("postgresql-doc-*/html"), None)


@pytest.mark.skipif(not MANUAL, reason="PostgreSQL's manual is missing: install postgresql-doc")
def test_a_real_manual_is_crawled_whole_with_one_request_for_each_page(rig):
    pages = {f"/{path.name}" for path in MANUAL.glob("*.html")}
    with closing(Nginx(MANUAL)) as nginx:
        rig.config["sources"]["files"] = {"type": "web", "start_urls": f"{nginx.url}/index.html", "readers": "anyone"}
        rig.config["sources"]["files"]["include"] = ["index.html", "tutorial*", "sql-select.html"]
        assert rig.sync().warnings == []
        asked = Counter(request.path for request in nginx.requests)
        assert (pages - asked.keys(), max(asked.values())) == (set(), 1)

    (best, *_) = rig.find("how do window functions work", "ann@example.com").hits
    assert (best.file.url, best.file.title) == (f"{nginx.url}/tutorial-window.html", "3.5. Window Functions")
    assert set(rig.statuses().values()) == {"ok"}


def test_explain_says_why_a_page_is_missing_and_no_search_shows_it(rig, site):
    noindex = '<meta name="robots" content="noindex">'
    site.pages = {"/": page("home", "draft", "closed"), "/draft": page("draft", head=noindex), "/closed": page("zebra")}
    rig.add(site)
    rig.sync()
    site.pages["/closed"] = Reply(403)
    rig.sync()

    def explain(target):
        (found,) = json.loads(rig.run("explain", site.url + target, "--json", "--as", "ann@example.com").stdout)
        return found["indexed"], found["findable"], found["why"]

    assert explain("/draft") == (False, False, "It asks not to be indexed, with `noindex`.")
    assert explain("/closed") == (True, False, "It answers HTTP 403. Only operators find it.")
    assert (rig.search("draft"), rig.search("zebra", "ann@example.com")) == ([], [])
    rig.config["sources"]["files"]["readers"] = ["domain:example.com"]
    site.fail("", Reply(500))
    rig.try_sync()
    assert rig.search("zebra", "ann@example.com") == []


def test_check_asks_for_nothing_that_is_excluded_and_readers_are_required(rig, site):
    site.pages = {"/": page("home", "admin/wipe")}
    rig.add(site, exclude=["/admin/"])
    assert (rig.run("check").returncode, "/admin/wipe" in site.asked()) == (0, False)
    assert "`exclude` pattern /admin/" in rig.run("explain", f"{site.url}/admin/wipe").stdout

    del rig.config["sources"]["files"]["readers"]
    assert "readers" in rig.run("check").stderr
