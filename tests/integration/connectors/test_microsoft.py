"""The Microsoft 365 connector, on a stand-in for Graph."""

import pytest

from tests.support.server import Reply, cut_short
from tests.support.sources.graph_server import SECRET, graph_error, throttled
from tests.support.sources.microsoft_tenant import EVERYONE, EVERYONE_BUT_GUESTS, Group

ANN, BOB, CAT, GUEST = PEOPLE = "ann@example.com", "bob@example.com", "cat@example.com", "eve@partner.example"
HR, SALES = "/HR/Documents", "/Sales/Documents"


@pytest.fixture(autouse=True)
def tenant(rig, graph):
    """Site group 5 is Ann in HR, and Bob in Sales."""
    graph.add_user(ANN)
    graph.add_user(BOB, userPrincipalName="b.jones@example.com")
    graph.add_user(CAT)
    graph.add_guest(GUEST)
    for library, member in ((HR, ANN), (SALES, BOB)):
        graph.add_library(library, 5)
        graph.sites[library.split("/")[1]].groups[5] = {member}
        graph.write(f"{library}/Plans/a.txt", f"in {library}".encode())
    rig.add(graph)


def finders(rig):
    found = {email: rig.found_by(email) for email in PEOPLE}
    return {path: {email for email in found if path in found[email]} for path in rig.files()}


def assert_true_readers(rig, graph):
    assert (found := finders(rig)) == {path: graph.readers(path) for path in found}


def test_readers_are_true_for_every_kind_of_grantee_and_follow_silent_changes(rig, graph):
    graph.groups |= {"team": Group({ANN, BOB}, owners={ANN}), "outer": Group({"inner"}), "inner": Group({CAT})}
    graph.sites["HR"].groups |= {6: {"owners:team", "group:outer", GUEST}}
    grantees = [
        ANN,
        BOB,
        GUEST,
        6,
        99,
        "group:team",
        "owners:team",
        "group:outer",
        "owners:deleted",
        EVERYONE,
        EVERYONE_BUT_GUESTS,
    ]
    for number, grantee in enumerate(grantees):
        graph.write(f"{HR}/{number}/a.txt", b"text")
        graph.unshare(f"{HR}/{number}", 5)
        graph.share(f"{HR}/{number}", grantee)
    assert rig.sync().warnings == []
    assert_true_readers(rig, graph)
    assert len(set(map(frozenset, finders(rig).values()))) == 9

    graph.groups["team"].owners = {BOB}
    graph.sites["HR"].groups[5] = {CAT}
    graph.sites["Sales"].administrators = {ANN}
    graph.unshare(SALES, 5)
    graph.inherit_again(f"{HR}/0")
    graph.unshare(f"{HR}/1", BOB)
    report = rig.sync()
    assert (report.kind, report.downloaded) == ("incremental", 0)
    assert_true_readers(rig, graph)


def test_links_invitations_limited_access_and_expired_grants_grant_nothing(rig, graph):
    bob, cat = graph.identity(BOB), graph.identity(CAT)
    graph.share(path := f"{HR}/Plans/a.txt", GUEST, "sp.limited access")
    graph.find(path).extra["permissions"] = [
        {
            "roles": ["read"],
            "link": {"scope": "anonymous", "webUrl": "https://example.invalid/s3cret"},
            "shareId": "s3cret",
        },
        {"roles": ["write"], "link": {"scope": "organization"}, "grantedToIdentitiesV2": []},
        {"roles": ["read"], "link": {"scope": "existingAccess"}, "grantedToIdentitiesV2": [bob]},
        {"roles": ["read"], "link": {"scope": "users", "preventsDownload": True}, "grantedToIdentitiesV2": [bob]},
        {"roles": ["read"], "link": None, "grantedToV2": {"user": None}},
        {"roles": ["read"], "invitation": {"email": BOB}},
        {"roles": ["read"], "grantedToV2": bob, "expirationDateTime": "2020-01-01T00:00:00Z"},
        {
            "roles": ["read"],
            "link": {"scope": "users"},
            "grantedToIdentitiesV2": [cat],
            "expirationDateTime": "2999-01-01T00:00:00Z",
        },
    ]
    rig.sync()

    assert (finders(rig)[path], "s3cret" in str(rig.hits())) == ({ANN, CAT}, False)


def test_with_a_secret_site_groups_let_nobody_in_and_the_operator_is_told(rig, graph):
    rig.add(graph, certificate_file=None, client_secret=SECRET)
    del rig.config["sources"]["files"]["certificate_file"]
    graph.share(HR, CAT)

    assert "`certificate_file`" in rig.sync().warnings[0]
    assert finders(rig) == {f"{HR}/Plans/a.txt": {CAT}, f"{SALES}/Plans/a.txt": set()}


def test_an_app_that_is_shown_shortened_lists_needs_fixed_readers(rig, graph):
    graph.roles = {"Sites.Read.All"}
    assert "Sites.FullControl.All" in rig.try_sync().error

    rig.add(graph, readers=["domain:example.com"])
    rig.sync()
    assert (len(rig.found_by(CAT)), any("permissions" in request for request in graph.requests)) == (2, False)


def test_a_disabled_person_finds_nothing(rig, graph):
    rig.sync()
    graph.users[ANN]["accountEnabled"] = False

    assert rig.run("search", "txt", "--as", ANN, "--json").stdout.count("a.txt") == 0


def test_a_renamed_or_restored_folder_brings_its_files_with_their_links_and_readers(rig, graph):
    graph.write(f"{HR}/Plans/deep/b.txt", b"narrow")
    graph.write(f"{HR}/Plans/deep/c.txt", b"wide")
    graph.share(f"{HR}/Plans", CAT)
    graph.unshare(f"{HR}/Plans/deep/b.txt", ANN)
    graph.unshare(f"{HR}/Plans/deep/b.txt", CAT)
    rig.sync()
    graph.move(f"{HR}/Plans", f"{HR}/Q&A 100%")
    assert rig.sync().downloaded == 0
    url = "https://example.sharepoint.com/sites/hr/Documents/Q%26A%20100%25/a.txt?web=1"
    assert rig.files()[f"{HR}/Q&A 100%/a.txt"]["url"] == url

    folder, before = graph.find(f"{HR}/Q&A 100%"), rig.texts()
    graph.delete(folder.path)
    assert rig.sync().files["deleted"] == 3
    graph.restore(folder)
    rig.sync()
    assert rig.texts() == before
    assert_true_readers(rig, graph)
    graph.unshare(folder.path, CAT)
    rig.sync()
    assert_true_readers(rig, graph)


@pytest.mark.parametrize("between_pages", [False, True])
def test_one_drives_expired_feed_affects_only_that_drive(rig, graph, between_pages):
    rig.sync()
    for number in range(10):
        graph.write(f"{HR}/{number}.txt", f"new {number}".encode())
    graph.delete(f"{HR}/Plans/a.txt")

    def expire(request=None, answer=None):
        graph.delete(f"{HR}/0.txt")
        graph.expire_feed(HR)
        return answer and answer()

    graph.fail(lambda one: "delta" in one.path and "page" in one.query, expire, times=1) if between_pages else expire()
    graph.requests.clear()
    report = rig.sync()

    assert (report.kind, report.downloaded) == ("incremental", 9)
    assert rig.texts().keys() == {f"{SALES}/Plans/a.txt", *(f"{HR}/{number}.txt" for number in range(1, 10))}
    assert sum(f"b!{graph.find(SALES).id}/root/delta" in request.path for request in graph.requests) == 1


def test_a_feed_that_expires_during_the_first_listing_begins_again(rig, graph):
    for number in range(10):
        graph.write(f"{HR}/{number}.txt", b"text")

    def expire(request, answer):
        graph.delete(f"{HR}/9.txt")
        graph.expire_feed(HR)
        return answer()

    graph.fail(lambda one: "delta" in one.path and "page" in one.query, expire, times=1)

    assert rig.sync().files["added"] == 11


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    "what", ["a locked site", "a site not granted", "a locked drive", "only its feed", 400, 500, "in a batch"]
)
def test_what_is_locked_keeps_its_files_for_nobody_and_stops_nothing_else(rig, graph, what, full):
    rig.sync()
    graph.write(f"{SALES}/new.txt", b"goes on")
    graph.sites["HR"].status = {"a locked site": 423, "a site not granted": 403}.get(what, 200)
    graph.drive_status = {HR: 423} if what == "a locked drive" else {}
    if what in ("only its feed", 400, 500):
        graph.fail(f"{graph.find(HR).id}/root/delta", graph_error(423 if isinstance(what, str) else what, "notAllowed"))
    if what == "in a batch":
        graph.fail(lambda request: request.path.endswith(f"{graph.sites['HR'].id}/drives"), throttled(status=503))

    assert "files: HR" in rig.sync(full=full).warnings[0]
    assert finders(rig) == {f"{HR}/Plans/a.txt": set(), f"{SALES}/Plans/a.txt": {BOB}, f"{SALES}/new.txt": {BOB}}

    graph.sites["HR"].status, graph.drive_status = 200, {}
    graph.heal()
    graph.write(f"{HR}/meanwhile.txt", b"text")
    assert (rig.sync().downloaded, len(rig.found_by(ANN))) == (1, 2)


def test_libraries_subsites_and_onedrives_come_and_go_between_jobs(rig, graph):
    rig.add(graph, sites=["https://example.sharepoint.com/sites/HR/"], onedrives=[ANN, CAT])
    assert f"{CAT} has no OneDrive" in " ".join(rig.sync().warnings)
    graph.add_library("/Pay/Files", CAT, parent=graph.sites["HR"])
    graph.add_library(f"/{ANN}/OneDrive", ANN, is_personal=True)
    for library in ("/Pay/Files", f"/{ANN}/OneDrive"):
        graph.write(f"{library}/b.txt", b"text")
    graph.delete(HR)

    assert rig.sync().kind == "incremental"
    assert finders(rig) == {"/HR/Pay/Files/b.txt": {CAT}, f"/{ANN}/OneDrive/b.txt": {ANN}}
    assert rig.files()["/HR/Pay/Files/b.txt"]["url"] == "https://example.sharepoint.com/sites/hr/pay/Files/b.txt?web=1"

    rig.add(graph, onedrives=True)
    assert rig.sync().files["added"] == 1
    rig.add(graph, sites=["https://example.sharepoint.com/sites/typo"])
    assert ("There is no site at" in rig.try_sync(allow_deletes=True).error, len(rig.files())) == (True, 3)


def test_odd_files(rig, graph):
    graph.create(f"{HR}/rewritten.txt", b"as uploaded", served=b"as SharePoint serves it")
    graph.create(f"{HR}/virus.txt", b"text", served="malware")
    graph.create(f"{HR}/no hash.txt", b"first", file={})
    graph.create(f"{HR}/Shortcut", None, remoteItem={"id": "elsewhere"})
    graph.create(f"{HR}/Notebook", None, folder=None, package={"type": "oneNote"})
    graph.write(f"{HR}/Notebook/notes.txt", b"notes")
    graph.write(f"{HR}/Notebook/OneNote_RecycleBin/deleted.txt", b"deleted")
    graph.write(f"{HR}/twin.txt", (twin := "a" + " " * 159 + "b").encode())
    rig.sync()
    graph.write(f"{HR}/no hash.txt", b"again")
    graph.delete(f"{HR}/twin.txt")
    graph.write(f"{HR}/same hash.txt", twin[::-1].encode())
    rig.sync()

    assert {path.removeprefix(HR): text for path, text in rig.texts().items() if "Plans" not in path} == {
        "/rewritten.txt": "as SharePoint serves it",
        "/virus.txt": None,
        "/no hash.txt": "again",
        "/Notebook/notes.txt": "notes",
        "/same hash.txt": "b a",
    }
    assert ("malware" in rig.files()[f"{HR}/virus.txt"]["extraction"]["reason"], "tempauth" in str(rig.hits())) == (
        True,
        False,
    )


def test_text_that_is_newer_than_its_listed_readers_is_not_indexed(rig, graph):
    def close_and_edit(request, answer):
        graph.unshare(f"{HR}/Plans", 5)
        graph.write(f"{HR}/Plans/a.txt", b"secret")
        return answer()

    graph.fail(f"{graph.find(f'{HR}/Plans/a.txt').id}/content", close_and_edit, times=1)
    rig.sync()

    assert rig.search("secret") == []


@pytest.mark.parametrize(
    "fault", ["429", "503", "in a batch", "empty", "token", "cut download", "empty download", "expired download"]
)
def test_a_passing_fault_is_not_noticed(rig, graph, fault):
    server, requests, reply = {
        "429": (graph, "delta", throttled()),
        "503": (graph, "$batch", throttled(status=503)),
        "in a batch": (graph, lambda request: request.path.endswith("/permissions"), throttled()),
        "empty": (graph, "delta", Reply(200)),
        "token": (graph, "delta", lambda _, answer: graph.expire_tokens() or answer()),
        "cut download": (graph.download_host, "", cut_short),
        "empty download": (graph.download_host, "", Reply(200)),
        "expired download": (graph.download_host, "", Reply(401)),
    }[fault]
    rig.sync()
    graph.write(f"{HR}/b.txt", b"some new text")
    server.fail(requests, reply, times=1)
    rig.sync()

    assert (set(rig.statuses().values()), len(rig.found_by(ANN))) == ({"ok"}, 2)


def test_the_budgets(rig, graph):
    def cost():
        graph.units = 0
        graph.requests.clear()
        report = rig.sync()
        return graph.units, report.downloaded

    graph.page_size, files, shared = 200, 150, 10
    for number in range(files):
        graph.write(f"{HR}/top/{number % shared}/{number}.txt", f"text {number}".encode())
    for number in range(shared):
        graph.share(f"{HR}/top/{number}", CAT)
    unchanged = 2 + 2 * 4 + 2 * 7  # For the list of sites, each site and each library.

    assert cost()[0] <= unchanged + 10 + 2 * (files + 2) + 5 * shared
    assert (cost(), len(graph.requests) <= 15) == ((unchanged, 0), True)
    graph.move(f"{HR}/top", f"{HR}/renamed")
    graph.share(f"{HR}/renamed/1", BOB)
    assert cost() <= (unchanged + 10, 0)
    for number in range(20):
        graph.write(f"{HR}/new/{number}.txt", f"more {number}".encode())
    assert cost()[0] <= unchanged + 10 + 2 * 20


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({}, "Looks up people"),
        ({"client_id": "other"}, "`client_id`"),
        ({"certificate_file": "/no/such.pem"}, "`certificate_file`"),
    ],
)
def test_check(rig, graph, change, says):
    rig.add(graph, **change)

    assert ((done := rig.run("check")).returncode, says in done.stdout) == (int(bool(change)), True)


def test_an_outage_of_the_whole_service_closes_nothing(rig, graph):
    rig.sync()
    for everything in ("/v1.0/", "delta"):
        graph.fail(everything, Reply(500))
        assert (rig.try_sync().completed, rig.readers()[f"{HR}/Plans/a.txt"] == {"nobody"}) == (False, False)
        graph.heal()


def test_whoever_gets_a_leavers_address_does_not_get_their_files(rig, graph):
    rig.sync()
    graph.users[CAT] |= {"proxyAddresses": [f"smtp:{ANN}"], "userPrincipalName": ANN}
    del graph.users[ANN]

    assert rig.found_by(CAT) == set()


def test_a_file_that_is_shared_singly_can_be_downloaded(rig, graph, with_oidc):
    graph.create(path := f"{HR}/Plans/b.txt", b"as uploaded", served=b"as it is served")
    graph.share(path, CAT)
    rig.sync()
    (hit,) = (cat := rig.browser(CAT)).get("/api/search?q=served").json["hits"]

    assert cat.get("/download", query_string={"source": "files", "id": hit["id"]}).data == b"as it is served"


def test_one_closed_item_a_site_that_the_list_misses_and_an_excluded_library_change_nothing_else(rig, graph):
    rig.add(graph, exclude=["/hr/Archive/"])
    archive = graph.add_library("/HR/Archive", 5)
    graph.share(f"{HR}/Plans", CAT)
    graph.fail(
        lambda request: f"/items/{graph.find(f'{HR}/Plans').id}" in request.path, graph_error(403, "accessDenied")
    )
    rig.sync()
    graph.fail("getAllSites", Reply(200, {"value": []}))

    assert (rig.sync().files["deleted"], len(rig.found_by(BOB))) == (0, 1)
    assert not any(f"b!{archive.id}/" in request for request in graph.requests)


def test_a_passing_failure_neither_freezes_readers_nor_frees_a_subsite_from_the_rules(rig, graph):
    rig.add(graph, exclude=["/Sales/"])
    graph.add_library("/Pay/Files", CAT, parent=graph.sites["Sales"])
    graph.write("/Pay/Files/b.txt", b"text")
    graph.share(HR, CAT)
    rig.sync()
    graph.move(f"{HR}/Plans", f"{HR}/Renamed")
    for failing in (f"{graph.find(f'{HR}/Renamed').id}/permissions", f"{graph.sites['Sales'].id}/sites"):
        graph.fail(lambda request, end=failing: request.path.endswith(end), graph_error(500, "generalException"))
    rig.sync()
    assert rig.files().keys() == {f"{HR}/Renamed/a.txt"}

    graph.heal()
    graph.unshare(HR, CAT)
    rig.sync()
    assert_true_readers(rig, graph)
