"""The service, started on what the release with format 3 stored."""

from pathlib import Path
from urllib.parse import urlencode

import requests

from tests.support import releases
from tests.support.service import eventually


def test_serve_migrates_by_itself_and_no_search_fails_meanwhile(rig, serve, drive, dropbox):
    releases.set_up_sources(rig, drive, dropbox)
    releases.lose_files(dropbox)
    releases.restore(rig, Path(__file__).parents[2] / "data/format-3.ndjson")
    service, totals = serve().listening(), []

    def get(path, token="the-token"):
        return requests.get(service.url + path, headers={"Authorization": f"Bearer {token}"})

    def search_until_done():
        totals.append(get(f"/api/search?q=tide&as={releases.ANN}").json().get("total"))
        return len(service.logged("Migrated the index")) == 3

    eventually(search_until_done)

    assert set(totals) == {1}, "the page in Drive and its pushed copy are one result"
    assert (drive.downloads, dropbox.downloads) == (0, 0)
    hits = get("/api/search").json()["hits"]
    assert {get(f"/document?{urlencode({key: hit[key] for key in ('source', 'id')})}").status_code for hit in hits} == {
        200
    }
    knots = get("/api/ws/v1/sources/wiki/documents/1", "wiki-token").json()
    assert (knots["body"], knots["rating"], knots["tags"]) == ("bowline and hitch", 4.5, ["rope", "deck"])
