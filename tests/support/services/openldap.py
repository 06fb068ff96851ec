"""The real OpenLDAP, with its stock schema."""

import subprocess
from contextlib import contextmanager

import trustme

from docferry.local.daemon import free_port
from tests.support.services.programs import open_folder, require, running

SUFFIX = "dc=example,dc=com"
CONF = """
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
TLSCertificateFile {home}/key.pem
TLSCertificateKeyFile {home}/key.pem
sizelimit 5
database mdb
suffix {suffix}
directory {home}
"""


@contextmanager
def openldap(records):
    """`records` maps each name below the suffix to its attributes. Gives the settings of a `directory`."""
    slapd, port, authority = require("slapd", "slapd"), free_port(), trustme.CA()
    ferry = {"cn=ferry": {"objectClass": "person", "sn": "ferry", "userPassword": "secret"}}
    entries = {SUFFIX: {"objectClass": "domain"}} | {f"{name},{SUFFIX}": one for name, one in (ferry | records).items()}
    with open_folder() as home:
        authority.cert_pem.write_to_path(home / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(home / "key.pem")
        (home / "conf").write_text(CONF.format(home=home, suffix=SUFFIX))
        ldif = "\n".join(f"dn: {dn}\n{''.join(_lines(attributes))}" for dn, attributes in entries.items())
        subprocess.run([slapd, "-T", "add", "-f", home / "conf"], input=ldif, text=True, check=True)
        with running([slapd, "-d", "0", "-f", home / "conf", "-h", f"ldap://127.0.0.1:{port}"], ("127.0.0.1", port)):
            login = {"username": f"cn=ferry,{SUFFIX}", "password": "secret"}
            yield {"url": f"ldap://127.0.0.1:{port}", **login, "ca_certs": home / "ca.pem"}


def _lines(attributes):
    return (f"{name}: {value}\n" for name, values in attributes.items() for value in str(values).split())
