"""`docferry access`, for one person and with `--exposed`."""

import csv
import io
import os
import subprocess
import sys

import pytest

from docferry.app.admin.own_domains import assumed_domains
from docferry.config import load_config
from tests.support.sources.google_accounts import ADMIN, drive_error

ANN, BOB, PAT = "ann@example.com", "bob@example.com", "pat@partner.org"


def rows(done, *columns):
    return [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(done.stdout))]


def test_a_review_lists_what_searches_find_and_what_is_exposed(rig, drive, push, set_limit):
    set_limit("pipelines.index.store.scroll.MAX_PAGE_HITS", 2)
    drive.users |= {ANN: {}, BOB: {"suspended": True}}
    drive.groups = {"team@example.com": [ANN]}
    for path in ("/HR/plan.txt", "/HR/=offer.txt", "/HR/private.txt", "/A/first.txt"):
        drive.write(path, b"words")
    drive.share("/HR/plan.txt", "team@example.com", type="group")
    for path, email in (("/HR/plan.txt", ANN), ("/A/first.txt", ANN), ("/HR/=offer.txt", PAT)):
        drive.share(path, email)
    rig.add(drive, admin=ADMIN)
    rig.sync()
    push({"title": "Menu"}, {"title": "Surprise", "_deny_permissions": [ANN]})

    def review(email):
        done = rig.run("access", email, "--csv")
        assert set(rows(done, "source", "id")) == {(hit.file.source, hit.file.id) for hit in rig.find(None, email).hits}
        return done

    assert rows(review(ANN), "source", "path", "through") == [
        ("files", "/A/first.txt", f"user:{ANN}"),
        ("files", "/HR/plan.txt", f"group:team@example.com, user:{ANN}"),
        ("wiki", "/Menu", "anyone"),
    ]
    suspended = review(BOB)
    assert (rows(suspended), suspended.returncode, "suspended" in suspended.stderr) == ([], 0, True)

    exposed = rig.run("access", "--exposed", "--csv")
    assert rows(exposed, "source", "folder", "open_to", "reader", "files", "example") == [
        ("files", "/HR", "outside", f"user:{PAT}", "1", "'=offer.txt"),
        ("wiki", "/", "anyone", "anyone", "2", "Menu"),
    ]
    assert "example.com (from the source files)" in exposed.stderr
    stated = rig.run("access", "--exposed", "--domain", "example.com", "--domain", "partner.org")
    assert stated.stdout == "wiki:/  2 files open to anyone: Menu and 1 more\n"

    drive.fail("/admin/", drive_error(403, "forbidden"))
    partial = review(ANN)
    assert (rows(partial, "path"), partial.returncode) == ([("/Menu",)], 1)
    assert "may find more once these work again: files" in partial.stderr
    assert "every address counts as outside" in rig.run("access", "--exposed").stderr


def test_domains_come_from_sign_in_and_a_teams_account_but_never_from_public_mail(rig, dropbox, with_oidc):
    rig.config["serve"]["oidc"]["domains"] = ["example.org", "gmail.com"]
    rig.add(dropbox)
    assert assumed_domains(load_config(rig.config_file)) == {"example.org": "serve.oidc.domains"}

    dropbox.team = {ANN: {}}
    rig.add(dropbox)
    assert assumed_domains(load_config(rig.config_file))["example.com"] == "the source files"


@pytest.mark.proxy("cluster")
def test_it_ends_quietly_and_frees_its_cursor_when_the_reader_has_gone(rig, push):
    push(*({"title": f"{number} {'long ' * 40}"} for number in range(100)))  # More than the output's buffer holds.
    reader, writer = os.pipe()
    os.close(reader)

    with os.fdopen(writer) as closed:
        command = [sys.executable, "-m", "docferry", "access", ANN, "-c", rig.config_file]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, text=True)

    assert (done.returncode, done.stderr) == (141, "")
    assert (rig.cluster.requests[-1].method, rig.cluster.requests[-1].path) == ("DELETE", "/_search/scroll")
