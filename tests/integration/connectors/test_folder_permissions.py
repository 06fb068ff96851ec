"""Who finds a local folder's files, by their modes and POSIX ACLs."""

import os
import random
import subprocess

import pytest

from connectors import Context
from connectors.contract import by_path
from sync.fill.run import fill
from sync.progress import Progress
from sync.reconcile.run import reconcile
from sync.report import Report
from sync.request import JobRequest
from tests.support.acl import needs_acls, set_acl
from tests.support.rig import connect

pytestmark = needs_acls
ANN, BOB, EVE = "ann@example.com", "bob@example.com", "eve@example.com"


@pytest.fixture
def share(rig, folder):
    rig.config["identities"] = {ANN: ["uid:7001", "gid:700"], BOB: ["uid:7002", "gid:700"]}
    folder.write("/deep/er/a.txt", b"alpha")
    for path in folder.root.glob("**"):
        path.chmod(0o755)
    folder.find("/deep/er/a.txt").chmod(0o644)
    return rig.add(folder)


def finders(rig):
    return {email for email in (ANN, BOB, EVE) if rig.found_by(email)}


def test_closing_a_folder_above_takes_effect_with_no_reading(rig, share):
    rig.sync()
    assert finders(rig) == {ANN, BOB, EVE}
    assert rig.readers() == {"/deep/er/a.txt": {"anyone"}}

    share.find("/deep").chmod(0o700)
    assert rig.sync().downloaded == 0
    assert finders(rig) == set()


@pytest.mark.proxy("tika")
def test_an_acl_entry_shuts_out_one_member_of_a_group(rig, share):
    rig.sync()
    set_acl(share.find("/deep/er/a.txt"), groups={700: 4}, users={7002: 0})

    rig.sync()

    assert (finders(rig), rig.extractions) == ({ANN}, 1)


def test_a_public_file_with_a_private_ones_inode_size_and_time_never_has_its_text(rig, share):
    file = share.find("/deep/er/a.txt")
    file.write_text("secret")
    file.chmod(0o600)
    rig.sync()
    before = file.stat()
    file.write_text("public")  # To a listing, that is the same as a new file that got the inode.
    file.chmod(0o644)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    for _ in range(2):  # The second finds it pending, and stamped anew.
        reconcile(rig.source(), JobRequest(), Report(source="files"), Progress())
        assert rig.readers() == {"/deep/er/a.txt": {f"uid:{before.st_uid}"}}
        os.chown(file, -1, before.st_gid)
    rig.sync()

    assert (rig.texts(), finders(rig)) == ({"/deep/er/a.txt": "public"}, {ANN, BOB, EVE})


@pytest.mark.proxy("tika")
def test_opening_a_file_to_more_people_costs_no_extraction(rig, share):
    share.find("/deep/er/a.txt").chmod(0o600)
    rig.sync()
    share.find("/deep/er/a.txt").chmod(0o644)

    rig.sync()

    assert (rig.search("alpha", EVE), rig.extractions) == (["/deep/er/a.txt"], 1)


@pytest.mark.parametrize("closed", ["/deep/er/a.txt", "/deep"])
@pytest.mark.parametrize("max_file_size", ["1MB", "10B"])
def test_a_file_that_is_closed_and_edited_while_it_waits_is_not_read(rig, share, closed, max_file_size):
    share.write("/deep/er/a.txt", b"harmless words")
    rig.add(share, extraction={"max_file_size": max_file_size})
    reconcile(source := rig.source(), JobRequest(), report := Report(source="files"), Progress())
    share.find(closed).chmod(0o700)
    share.write("/deep/er/a.txt", b"secret and more words")

    fill(source, report, Progress())

    assert "secret" not in str(rig.documents())
    rig.sync()
    assert (rig.search("secret"), finders(rig)) == (["/deep/er/a.txt"], set())


def test_a_file_that_only_grows_while_it_waits_is_read(rig, share):
    reconcile(source := rig.source(), JobRequest(), report := Report(source="files"), Progress())
    share.write("/deep/er/a.txt", b"alpha beta")

    fill(source, report, Progress())

    assert rig.texts() == {"/deep/er/a.txt": "alpha beta"}


def test_a_closed_folder_above_the_path_counts_and_check_says_so(rig, share, tmp_path):
    rig.sync()
    assert "above `path`" not in str(list(rig.source().connector.check()))
    tmp_path.chmod(0o700)

    assert rig.sync().downloaded == 0
    assert rig.readers() == {"/deep/er/a.txt": {owner := f"uid:{os.geteuid()}"}}
    assert f"warn The folder {tmp_path}, above `path`, admits only its owner ({owner})," in rig.run("check").stdout

    rig.add(share, readers="anyone")
    rig.sync()
    assert (finders(rig), "above `path`" in str(list(rig.source().connector.check()))) == ({ANN, BOB, EVE}, False)


def test_a_denial_stands_for_those_who_get_their_group_from_a_directory(rig, share):
    info = (file := share.find("/deep/er/a.txt")).stat()
    file.chmod(0o604)
    owner = [f"uid:{info.st_uid}", gid := f"gid:{info.st_gid}"]
    rig.config["identities"] = {ANN: owner, "group:temps@example.com": [gid]}

    rig.sync()

    assert gid in rig.files()["/deep/er/a.txt"]["_deny_access_control"]


def test_an_acl_that_we_cannot_evaluate_means_nobody_unless_readers_are_fixed(rig, share, monkeypatch):
    # No file system here has them, and the kernel lets nobody set that attribute by hand.
    monkeypatch.setattr(os, "listxattr", lambda path, **_: ["system.nfs4_acl"] if path.endswith(b"/deep") else [])
    rig.sync()
    assert finders(rig) == set()
    assert "1 file with no known reader, such as /deep/er/a.txt" in rig.run("status").stdout

    rig.add(share, readers=["User:Eve@Example.com"])
    assert rig.sync().downloaded == 0
    assert finders(rig) == {EVE}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
@pytest.mark.parametrize("seed", range(3))
def test_readers_agree_with_the_kernel(folder, seed):
    chance = random.Random(seed)
    uids, gids = [7001, 7002, 7003, 7004], [701, 702, 703]
    files = [f"/{a}/{b}/{c}" for a in range(8) for b in range(4) for c in range(4)]
    for path in files:
        folder.write(path, b"")

    def rights():
        return chance.choice([0, 1, 4, 5, 5, 5, 7])

    folder.root.chmod(0o755)
    for path in sorted(folder.root.rglob("*")):
        os.chown(path, chance.choice(uids), chance.choice(gids))
        path.chmod(rights() << 6 | rights() << 3 | rights())
        if chance.random() < 0.4:
            users, groups = ({id_: rights() for id_ in chance.sample(ids, 2)} for ids in (uids, gids))
            set_acl(path, owner=rights(), users=users, group=rights(), groups=groups, mask=rights(), other=rights())
    ids = {f"{uid}@example.com": (uid, chance.sample(gids, chance.randint(0, 3))) for uid in uids}
    people = {
        email: frozenset({f"uid:{uid}", *(f"gid:{gid}" for gid in groups)}) for email, (uid, groups) in ids.items()
    }
    ids["stranger@example.com"] = (7999, [])

    found = by_path(connect(folder, Context(people=people)).scan())

    for email, (uid, groups) in ids.items():
        script = 'for file; do if (: < ".$file") 2>/dev/null; then echo "$file"; fi; done'
        opened = subprocess.check_output(
            ["/bin/sh", "-c", script, "sh", *files],
            cwd=folder.root,
            user=uid,
            group=799,
            extra_groups=groups,
            text=True,
        )
        held = {"anyone", f"user:{email}", *people.get(email, ())}
        allowed = [path for path in files if held & found[path].access.grants and not held & found[path].access.denies]
        assert allowed == opened.split()
        assert 0 < len(allowed) < len(files)
