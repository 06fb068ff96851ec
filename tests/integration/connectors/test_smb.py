"""The SMB connector, on the real Samba."""

import json
import os
import random
from contextlib import ExitStack, closing

import pytest
import smbclient
from smbprotocol.transport import Tcp

from connectors import FileRefused
from connectors.contract import by_path, read
from tests.support.acl import set_acl
from tests.support.rig import connect
from tests.support.sources.samba import (
    ALLOW,
    DENY,
    EVERYONE,
    IDENTITIES,
    INHERIT_ONLY,
    READ,
    READ_DATA,
    SIDS,
    WRITE_DATA,
    Share,
)

ANN, BOB, CAT = IDENTITIES


@pytest.fixture(autouse=True)
def identities(rig):
    rig.config["identities"] = dict(IDENTITIES)


def finders(rig):
    found = {email: rig.found_by(email) for email in IDENTITIES}
    return {path: {email for email in found if path in found[email]} for path in rig.files()}


def openers(share, paths):
    return {path: {email for email in IDENTITIES if share.can_open(email, path)} for path in paths}


def write_random_lists(share, count):
    chance, names = (
        random.Random(21),
        ["ann", "bob", "cat", "sales", "interns", EVERYONE, "S-1-5-11", "S-1-5-21-9-9-9-9"],
    )
    for number in range(count):
        share.write(path := f"/{number}.txt", b"text")
        entries = (
            (
                chance.choice([ALLOW, ALLOW, DENY]),
                chance.choice(names),
                chance.choice([READ, READ, READ_DATA, WRITE_DATA]),
                flags,
            )
            for flags in chance.choices([0, INHERIT_ONLY], [7, 1], k=chance.randint(0, 5))
        )
        share.set_acl(path, *entries)


def test_readers_equal_what_each_user_can_open_on_random_lists(rig, share):
    write_random_lists(rig.add(share), 200)

    assert rig.sync().warnings == []
    assert (found := finders(rig)) == openers(share, found)
    assert len({frozenset(people) for people in found.values()}) == 8


def test_where_not_everyone_is_known_a_list_errs_towards_fewer_readers_and_is_counted(rig, share):
    rig.config["identities"]["group:partners"] = [f"sid:{SIDS['sales']}"]
    write_random_lists(rig.add(share), 200)
    share.set_acl("/0.txt", (ALLOW, "bob"), (DENY, "interns"), (ALLOW, "sales"))
    rig.sync()

    can_open = openers(share, found := finders(rig))
    assert all(found[path] <= can_open[path] for path in found)
    ((warning,),) = (source["warnings"] for source in json.loads(rig.run("status", "--json").stdout))
    assert 0 < sum(found[path] != can_open[path] for path in found) <= int(warning.split()[3]) < 50


def test_a_reader_needs_the_shares_rights_too(rig, share):
    rig.add(share, share_readers=f"sid:{SIDS['interns']}").write("/sales.txt", b"text")
    share.write("/all.txt", b"text")
    share.set_acl("/sales.txt", (ALLOW, "sales"))
    rig.sync()
    assert finders(rig) == {"/sales.txt": {BOB}, "/all.txt": {BOB, CAT}}

    rig.config["sources"]["files"]["share_readers"] = f"user:{ANN}"
    assert finders(rig)["/sales.txt"] == set()
    rig.sync()
    assert finders(rig) == {"/sales.txt": {ANN}, "/all.txt": {ANN}}


def test_a_denial_of_one_of_the_servers_own_groups_holds_until_its_members_are_stated(rig, share):
    rig.add(share).write("/a.txt", b"text")
    share.set_acl("/a.txt", (ALLOW, "ann"), (DENY, "S-1-5-32-546"), (ALLOW, EVERYONE))
    assert (len(rig.sync().warnings), finders(rig)) == (1, {"/a.txt": {ANN}})

    rig.config["sources"]["files"]["local_groups"] = {"S-1-5-32-546": SIDS["cat"]}
    assert (rig.sync().warnings, finders(rig)) == ([], {"/a.txt": {ANN, BOB}})


def test_a_closed_folder_counts_under_unix_permissions_and_not_under_windows(rig, share, samba):
    unix = Share(samba, "unix")
    for one in (share, unix):
        one.write("/closed/a.txt", b"text")
    share.set_acl("/closed")
    os.chown(unix.find("/closed"), 61001, 62001)
    unix.find("/closed").chmod(0o750)

    for one, expected in ((share, {ANN, BOB, CAT}), (unix, openers(unix, ["/closed/a.txt"])["/closed/a.txt"])):
        rig.add(one)
        rig.config["identities"] |= {email: [*IDENTITIES[email], "sid:S-1-22-2-62001"] for email in (ANN, BOB)}
        rig.sync()
        assert finders(rig) == {"/closed/a.txt": expected}
    assert expected == {ANN, BOB}


def test_readers_equal_what_each_user_can_open_under_random_unix_permissions(rig, samba):
    chance, unix = random.Random(21), rig.add(Share(samba, "unix"))
    for number in range(60):
        unix.write(path := f"/{number}/a.txt", b"text")
        for one, modes in ((unix.find(path), (0, 4)), (unix.find(f"/{number}"), (0, 1, 4, 5, 5, 5))):
            os.chown(one, 61001, chance.choice([62001, 62002]))
            one.chmod(0o700 | chance.choice(modes) << 3 | chance.choice(modes))
            if chance.random() < 0.2:
                set_acl(one, users={chance.choice([61002, 61003]): chance.choice(modes)}, other=chance.choice(modes))
        if number % 10 == 0:
            unix.find(f"/link {number}.txt").symlink_to(f"{number}/a.txt")
            unix.find(f"/{number}/loop").symlink_to(".")
    rig.sync()

    assert (found := finders(rig)) == openers(unix, found)
    assert (len(found), len({frozenset(people) for people in found.values()}) > 5) == (66, True)


def test_an_unusual_entry_is_read_like_any_other(rig, share):
    rig.add(share, share_readers="S-1-5-32-545", local_groups={"S-1-5-32-545": "S-1-5-11"}).write("/a.txt", b"text")
    share.set_acl("/a.txt", (DENY, "bob", READ, 0x20), (ALLOW, "sales"))
    rig.sync()

    assert finders(rig) == {"/a.txt": {ANN}}


def test_what_is_closed_to_our_account_is_kept_for_nobody_and_comes_back(rig, share):
    rig.add(share).write("/HR/a.txt", b"text")
    share.write("/b.txt", b"more")
    rig.sync()
    for path in ("/HR", "/b.txt"):
        share.set_acl(path, (ALLOW, "ann"), for_ferry=False)

    assert "/HR" in rig.sync().warnings[0]
    assert (finders(rig), rig.statuses()["/b.txt"]) == ({"/HR/a.txt": set(), "/b.txt": set()}, "restricted")
    for path in ("/HR", "/b.txt"):
        share.set_acl(path, (ALLOW, EVERYONE))
    rig.sync()
    assert (rig.texts(), len(rig.found_by(CAT))) == ({"/HR/a.txt": "text", "/b.txt": "more"}, 2)


def test_the_old_readers_never_get_what_is_written_after_they_lost_access(share):
    share.write("/a.txt", b"old")
    item = by_path((connector := connect(share)).scan())["/a.txt"]
    share.write("/a.txt", b"newer, for the same people")
    assert read(connector, item) == b"newer, for the same people"

    share.set_acl("/a.txt", (ALLOW, "ann"))
    with pytest.raises(FileRefused, match="changed"):
        read(connector, item)


def test_a_file_that_we_read_can_be_saved_and_one_that_is_locked_is_tried_again(rig, share, samba):
    rig.add(share).write("/a.txt", b"x" * 3_000_000)
    share.find("/a.txt").chmod(0o666)
    connector, path = connect(share), rf"\\127.0.0.1\windows\{share.root.name}\a.txt"
    next(chunks := connector.read(by_path(connector.scan())["/a.txt"].locator))
    with smbclient.open_file(path, "wb", share_access="r", **samba.login("ann")) as file:
        file.write(b"saved")
    chunks.close()

    with smbclient.open_file(path, "ab", **samba.login("ann")):
        rig.sync()
    assert "locked" in rig.files()["/a.txt"]["extraction"]["reason"]
    rig.sync()
    assert rig.texts() == {"/a.txt": "saved"}


def test_a_stub_is_found_by_name_and_not_fetched(rig, samba):
    rig.add(Share(samba, "offline")).write("/old ledger.txt", b"cold")

    assert (rig.sync().downloaded, rig.search("ledger")) == (0, ["/old ledger.txt"])


def test_a_dfs_link_is_not_followed(rig, samba):
    rig.add(links := Share(samba, "dfs")).write("/a.txt", b"text")
    links.find("/link").symlink_to(r"msdfs:127.0.0.1\unix")

    assert ("/link" in rig.sync().warnings[0], rig.texts()) == (True, {"/a.txt": "text"})
    assert connect(links).lookup("link/anything") is None


@pytest.mark.proxy("tika")
def test_the_budget_is_no_download_for_what_is_unchanged_and_no_extraction_for_what_moves(rig, share, monkeypatch):
    for number in range(100):
        rig.add(share).write(f"/top/{number}.txt", f"text {number}".encode())
    assert rig.sync().downloaded == 100
    writes, extractions = rig.write_count, rig.extractions
    round_trips, send = [], Tcp.send
    monkeypatch.setattr(Tcp, "send", lambda *message: round_trips.append(1) or send(*message))
    connector = connect(share)
    list(connector.scan())
    assert len(round_trips) <= 100 + 5 * 2 + 5 + 4 * (connector.max_concurrency + 1)  # The last part connects.
    assert (rig.sync().downloaded, rig.write_count) == (0, writes)

    share.move("/top", "/renamed")
    assert rig.sync().downloaded == 0
    share.set_acl("/renamed/1.txt", (ALLOW, "ann"))
    rig.sync()
    assert (rig.extractions, len(rig.found_by(BOB))) == (extractions, 99)


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ({"password": "wrong"}, "`password`"),
        ({"share": "nope"}, "`share`"),
        ({"path": "nope"}, "`path`"),
        ({}, "`port`"),
    ],
)
def test_a_wrong_setting_is_named_and_deletes_nothing(rig, share, closed_port, wrong, advice):
    rig.add(share).write("/a.txt", b"text")
    rig.sync()
    rig.add(share, **wrong or {"port": closed_port})

    assert (advice in rig.try_sync(allow_deletes=True).error, rig.texts()) == (True, {"/a.txt": "text"})


def test_a_connection_that_the_server_has_dropped_is_made_again(share, samba):
    share.write("/a.txt", b"text")
    before = list((connector := connect(share)).scan())
    samba.drop_connections()

    assert list(connector.scan()) == before


def test_connections_are_not_taken_for_channels_of_one_client(share, samba):
    """Samba moves a client's channels into one process, and now and then one of them hangs on the way."""
    share.write("/a.txt", b"alpha")
    connector, before = connect(share), samba.serving_processes()
    locator = by_path(connector.scan())["/a.txt"].locator

    with ExitStack() as downloads:
        for _ in range(3):
            assert next(downloads.enter_context(closing(connector.read(locator)))) == b"alpha"

        assert len(samba.serving_processes() - before) >= 3


def test_a_reader_downloads_the_original_and_is_shown_its_network_path(rig, share, with_oidc):
    rig.add(share).write("/HR/a.txt", b"the original")
    share.set_acl("/HR/a.txt", (ALLOW, "ann"))
    rig.sync()
    ann, bob, query = rig.browser(ANN), rig.browser(BOB), "?source=files&id=HR/a.txt"

    assert (ann.get(f"/download{query}").data, bob.get(f"/download{query}").status_code) == (b"the original", 404)
    assert rf"\\127.0.0.1\windows\{share.root.name}\HR\a.txt" in ann.get(f"/document{query}").text
    assert "Reads a.txt" in rig.run("check").stdout
