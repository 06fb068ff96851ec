"""The `directory` setting, on Samba's domain controller and on OpenLDAP."""

import os
import socket
import ssl

import ldap3
import pytest
import trustme
from ldap3.protocol.formatters.formatters import format_sid

from connectors import Person, SourceError
from connectors.ldap.directory import LdapDirectory
from connectors.ldap.settings import DirectorySettings
from tests.support.acl import needs_acls
from tests.support.rig import OPERATOR
from tests.support.services.openldap import openldap
from tests.support.sources.samba import ALLOW, DENY, DOMAIN, EVERYONE, PASSWORD, domain_controller

pytestmark = pytest.mark.xdist_group("domain controller")

ANN, BOB = "ann@corp.example", "bob@corp.example"
USERS = "CN=Users,DC=corp,DC=example"


@pytest.fixture(scope="module")
def controller():
    """Ann is in Payroll, which is in Finance. Bob is only on a mailing list. The others cannot sign in."""
    with domain_controller() as controller:
        server = ldap3.Server(controller.host, use_ssl=True, tls=ldap3.Tls(validate=ssl.CERT_NONE), get_info=None)
        admin = ldap3.Connection(server, "administrator@corp.example", PASSWORD, auto_bind=True, raise_exceptions=True)
        people = {
            "ann": {
                "uidNumber": 7001,
                "gidNumber": 100,
                "userPrincipalName": "a.lee@corp.example",
                "proxyAddresses": "smtp:unknown@corp.example",
            },
            "bob": {"uidNumber": 7002},
            "left": {"userAccountControl": 546},
            "expired": {"accountExpires": 130_000_000_000_000_000},
            "twin1": {"mail": "twins@corp.example"},
            "twin2": {"mail": "twins@corp.example"},
        }
        for name, fields in people.items():
            usual = {"sAMAccountName": name, "mail": f"{name}@corp.example", "userAccountControl": 544}
            admin.add(f"CN={name},{USERS}", "user", usual | fields)
        groups = {
            "Payroll": {"member": f"CN=ann,{USERS}"},
            "Finance": {"member": f"CN=Payroll,{USERS}", "gidNumber": 7100, "mail": "finance@corp.example"},
            "News": {"member": f"CN=bob,{USERS}", "groupType": 2, "gidNumber": 7200},
        }
        for name, fields in groups.items():
            admin.add(f"CN={name},{USERS}", "group", {"sAMAccountName": name} | fields)
        admin.modify(
            "CN=Administrators,CN=Builtin,DC=corp,DC=example", {"member": (ldap3.MODIFY_ADD, [f"CN=bob,{USERS}"])}
        )
        admin.search(USERS, "(objectSid=*)", attributes=["cn", "objectSid"])
        controller.sids = {str(one.cn): format_sid(one.objectSid.raw_values[0]) for one in admin.entries}
        admin.unbind()
        yield controller


def directory(controller, **settings):
    return LdapDirectory(DirectorySettings(**controller.settings() | settings))


@pytest.mark.parametrize("scheme", ["ldaps", "ldap"])
def test_a_person_has_their_sids_unix_ids_and_nested_groups(controller, scheme):
    sids = {f"sid:{controller.sids[name].lower()}" for name in ("ann", "Payroll", "Finance", "Domain Users")}
    groups = {f"group:{name}" for name in ("payroll", "finance", "finance@corp.example", "domain users", "users")}

    ids = {"uid:7001", "gid:100", "gid:7100"}

    found = directory(controller, url=f"{scheme}://{controller.host}").person("A.Lee@corp.example")

    assert found == Person(
        frozenset({*sids, *groups, *ids, "sid:s-1-22-1-7001", "sid:s-1-22-2-100", "sid:s-1-22-2-7100"})
    )


def test_neither_a_mailing_list_nor_the_controllers_own_groups_give_ids(controller):
    held = directory(controller).person(BOB).principals

    assert ("group:news" in held, "gid:7200" in held, "sid:s-1-5-32-544" in held) == (True, False, False)


@pytest.mark.parametrize(
    ("name", "is_suspended"),
    [("left", True), ("expired", True), ("twins", False), ("unknown", False), ("*", False), ("a*)(mail=*", False)],
)
def test_who_is_disabled_is_suspended_and_an_unclear_address_gets_nothing(controller, name, is_suspended):
    assert directory(controller).person(f"{name}@corp.example") == Person(suspended=is_suspended)


@pytest.mark.parametrize("scheme", ["ldaps", "ldap"])
def test_a_certificate_from_another_authority_is_refused(controller, tmp_path, scheme):
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")

    with pytest.raises(SourceError, match="is not trusted"):
        directory(controller, url=f"{scheme}://{controller.host}", ca_certs=other).person(ANN)


def test_a_certificate_for_another_name_is_refused(controller, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: resolve(controller.host, *rest, **options))

    with pytest.raises(SourceError, match="Hostname mismatch"):
        directory(controller, url="ldaps://dc2.corp.example").person(ANN)


def test_a_share_is_searched_with_no_identities_and_no_denial_is_lost_while_the_directory_fails(rig, share, controller):
    sids, rig.config["directory"] = controller.sids, controller.settings()
    lists = {
        "/finance.txt": [(ALLOW, sids["Finance"])],
        "/not payroll.txt": [(DENY, sids["Payroll"]), (DENY, f"{DOMAIN}-9999"), (ALLOW, EVERYONE)],
        "/not a local group.txt": [(DENY, "S-1-5-21-7-7-7-1001"), (ALLOW, EVERYONE)],
    }
    for path, entries in lists.items():
        rig.add(share).write(path, b"text")
        share.set_acl(path, *entries)

    assert "/not a local group.txt" in rig.sync().warnings[0]
    found = [rig.found_by(email) for email in (ANN, BOB, "left@corp.example", "guest@example.org")]
    assert found == [{"/finance.txt"}, {"/not payroll.txt"}, set(), set()]
    assert "over verified TLS" in rig.run("check").stdout

    rig.config["identities"] = {ANN: [f"sid:{sids['ann']}"]}
    rig.config["directory"]["password"] = "wrong"
    assert rig.found_by(ANN) == set()
    assert "refuses the sign-in" in rig.browser().get("/status", headers=OPERATOR).text


@needs_acls
def test_a_folders_unix_groups_come_from_the_directory(rig, folder, controller):
    rig.config["directory"] = controller.settings()
    rig.config["identities"] = {BOB: ["uid:7002", "gid:7100"]}
    for name, owner, mode in (("finance", 0, 0o640), ("all but finance", 7002, 0o604)):
        rig.add(folder).write(f"/{name}.txt", b"text")
        os.chown(folder.find(f"/{name}.txt"), owner, 7100)
        folder.find(f"/{name}.txt").chmod(mode)
    rig.sync()

    assert rig.found_by(ANN) == {"/finance.txt"}


def test_openldap_gives_every_kind_of_group_or_fails():
    def account(name, number, **more):
        classes = {
            "objectClass": "inetOrgPerson posixAccount shadowAccount",
            "cn": name,
            "sn": name,
            "homeDirectory": "/",
        }
        return classes | {"mail": f"{name}@example.com", "uidNumber": number, "gidNumber": 100} | more

    def posix_group(number, *members):
        return {"objectClass": "posixGroup", "gidNumber": number, "memberUid": " ".join(members)}

    records = {
        "ou=staff": {"objectClass": "organizationalUnit"},
        "uid=ann,ou=staff": account("ann", 1),
        "uid=joiner,ou=staff": account("joiner", 2),
        "uid=left": account("left", 3, shadowExpire=1),
        "cn=users": posix_group(100),
        "cn=sales": posix_group(200, "ann"),
        "cn=team": {"objectClass": "groupOfNames", "member": "uid=ann,ou=staff,dc=example,dc=com"},
        "cn=all": {"objectClass": "groupOfUniqueNames", "uniqueMember": "cn=team,dc=example,dc=com"},
        **{f"cn=club{number}": posix_group(300 + number, "joiner") for number in range(9)},
    }
    with openldap(records) as settings:
        people = LdapDirectory(DirectorySettings(**settings, base_dn="ou=staff, dc=example, dc=com"))
        held = {one for one in people.person("ann@example.com").principals if not one.startswith("sid:")}

        assert held == {"uid:1", "gid:100", "gid:200", *(f"group:{name}" for name in ("users", "sales", "team", "all"))}
        assert (people.person("left@example.com").suspended, len(list(people.check()))) == (True, 2)
        with pytest.raises(SourceError, match="only a part"):
            people.person("joiner@example.com")
        with pytest.raises(SourceError, match="refuses the sign-in"):
            list(LdapDirectory(DirectorySettings(**settings | {"username": "ferry"})).check())
