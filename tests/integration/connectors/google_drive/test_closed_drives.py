"""Shared drives that are closed to people outside the organisation."""

import pytest

from tests.support.sources.cloud import OWNER
from tests.support.sources.google_accounts import ADMIN

ANN, SISTER, GUEST, TEAM = "ann@example.com", "sue@example.net", "guest@example.org", "team@example.com"
DISCOVERABLE = {"allowFileDiscovery": True}
GRANTS = {
    "ann.txt": (ANN, {}),
    "sister.txt": (SISTER, {}),
    "guest.txt": (GUEST, {}),
    "team.txt": (TEAM, {"type": "group"}),
    "their team.txt": ("team@example.org", {"type": "group"}),
    "their domain.txt": ("example.org", {"type": "domain"} | DISCOVERABLE),
    "public.txt": ("anyone", {"type": "anyone"} | DISCOVERABLE),
}


@pytest.fixture
def sales(drive):
    drive.join("Sales")
    for name, (whom, details) in GRANTS.items():
        drive.write(f"/Sales/Deals/{name}", name.encode())
        drive.share(f"/Sales/Deals/{name}", whom, **details)
    drive.users |= {ANN: {}, SISTER: {}}
    drive.groups = {TEAM: [ANN, SISTER, GUEST], "team@example.org": [GUEST]}
    return drive


def found(rig, email):
    return {path.rpartition("/")[2].removesuffix(".txt") for path in rig.found_by(email)}


@pytest.mark.parametrize("way", ["admin", "identities", "a chosen folder", "delegation"])
def test_closing_and_opening_reach_every_kind_of_grant(rig, sales, way):
    settings = {
        "admin": {"admin": ADMIN},
        "identities": {"domains": "example.net"},
        "a chosen folder": {"admin": ADMIN, "folders": sales.find("/Sales/Deals").id},
        "delegation": {"admin": ADMIN, "all_users": True, "personal_drives": True},
    }
    rig.add(sales, **settings[way], outside_domains="example.org").join("Sales", ADMIN)
    if way == "identities":
        rig.config["identities"] = {
            email: [f"group:{group}" for group, members in sales.groups.items() if email in members]
            for email in (ANN, SISTER, GUEST)
        }
    rig.sync()

    for is_closed in (True, False):
        sales.restrict("Sales", domainUsersOnly=is_closed)
        report = rig.sync()
        assert (report.kind, report.downloaded, report.warnings) == ("incremental", 0, [])
        assert (found(rig, ANN), found(rig, SISTER)) == ({"ann", "team", "public"}, {"sister", "team", "public"})
        assert found(rig, GUEST) == (set() if is_closed else {"guest", "team", "their team", "their domain", "public"})


def test_outside_members_and_outsiders_in_a_member_group_lose_the_whole_drive(rig, drive):
    rig.add(drive, admin=ADMIN).join("Sales")
    drive.users[ANN], drive.groups[TEAM] = {}, [ANN, GUEST, "no.account@example.com"]
    drive.join("Sales", SISTER, "reader")
    drive.share("/Sales", TEAM, type="group")
    drive.write("/Sales/a.txt", b"alpha")
    rig.sync()
    people = [ANN, SISTER, GUEST, "no.account@example.com"]
    assert all(map(rig.found_by, people))
    drive.restrict("Sales", domainUsersOnly=True)

    rig.sync()

    assert list(filter(rig.found_by, people)) == [ANN]


def test_with_no_more_to_go_by_only_the_accounts_own_domain_is_inside(rig, sales):
    for name in ("sister.txt", "guest.txt", "their team.txt", "their domain.txt"):
        sales.delete(f"/Sales/Deals/{name}")
    sales.use_authorized_user()
    rig.add(sales).restrict("Sales", domainUsersOnly=True)

    (warning,) = rig.sync().warnings

    assert "Sales. Domains whose people find their files: example.com. List all of yours in `domains`" in warning
    assert (found(rig, ANN), found(rig, SISTER)) == ({"ann", "public"}, set())


@pytest.mark.parametrize("way", ["a drive that we have not joined", "a group's own domain"])
@pytest.mark.parametrize("decision", ["domains", "outside_domains", "*"])
def test_dropped_domains_are_named_until_the_operator_decides(rig, drive, way, decision):
    if way == "a group's own domain":
        domain, settings = "groups.example.com", {"admin": ADMIN}
        drive.users[ANN], drive.groups[f"sales@{domain}"], reader = {}, [ANN], ANN
        drive.join("Sales")
        drive.write("/Sales/a.txt", b"alpha")
        drive.share("/Sales", f"sales@{domain}", type="group")
        drive.restrict("Sales", domainUsersOnly=True)
    else:
        domain, settings, reader = "example.net", {}, SISTER
        drive.use_authorized_user()
        drive.join("Sales", ANN)
        drive.write("/Sales/a.txt", b"alpha")
        for whom in (OWNER, SISTER, "someone@gmail.com"):
            drive.share("/Sales/a.txt", whom, "writer")
    rig.add(drive, **settings)

    for kind in ("full", "incremental"):
        (warning,) = (report := rig.sync()).warnings
        assert (report.kind, f"reach nobody: {domain}. List" in warning) == (kind, True)

    rig.add(drive, **settings, **{"outside_domains": "*"} if decision == "*" else {decision: domain})
    assert (rig.sync().warnings, bool(rig.found_by(reader))) == ([], decision == "domains")


@pytest.mark.parametrize(("account", "is_open"), [(OWNER, False), ("robot@project.iam.gserviceaccount.com", True)])
def test_a_drive_that_we_have_not_joined_is_open_only_if_we_are_outsiders(rig, drive, account, is_open):
    drive.use_service_account(account)
    rig.add(drive).join("Theirs", ANN)
    drive.write("/Theirs/a.txt", b"alpha")
    drive.share("/Theirs/a.txt", OWNER, "writer")
    drive.share("/Theirs/a.txt", GUEST)

    rig.sync()

    assert (bool(rig.found_by(ANN)), bool(rig.found_by(GUEST))) == (True, is_open)


def test_a_target_audience_is_mapped_for_its_insiders_only(rig, sales):
    audience = "01abc.audience.googledomains.com"
    sales.write("/Sales/audience.txt", b"audience")
    sales.share("/Sales/audience.txt", audience, type="domain", **DISCOVERABLE)
    rig.add(sales, admin=ADMIN, outside_domains="example.org").restrict("Sales", domainUsersOnly=True)
    rig.config["identities"] = {
        f"group:{TEAM}": [f"domain:{audience}"],
        f"group:{TEAM}/example.com": [f"group:{audience}/example.com"],
    }

    (warning,) = rig.sync().warnings

    assert f"(group:{audience}/example.net)" in warning
    assert "audience" in found(rig, ANN) - found(rig, GUEST)
