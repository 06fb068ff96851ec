"""The real Elasticsearch, in its test distribution: the server with security and TLS, but with few other modules."""

import shutil
from contextlib import contextmanager, suppress

import bcrypt
import requests
import trustme
import yaml

from docferry.local.account import Account
from docferry.local.daemon import HOST, Daemon, free_port
from docferry.local.java import find_java
from docferry.local.packages import MavenPackage, installing

DISTRIBUTION = MavenPackage(
    "org.elasticsearch.distribution.integ-test-zip",
    "elasticsearch",
    "8.19.21",
    "zip",
    "215d5f3dbf0609a149f6218a9e47b6ae2df34ebbff3c5754e35f15a5e5393c8a",
)
ADMINISTRATOR = ("administrator", "test-password")
# Each user has a role of the same name. Two have just the privileges that the docs list.
ROLES = {
    "syncer": {
        "cluster": ["monitor", "manage_pipeline"],
        "indices": [{"names": "test*", "privileges": ["manage", "read", "write"]}],
    },
    "ann": {},
    "bob": {},
    "searcher": {"indices": [{"names": "test*", "privileges": ["read", "view_index_metadata"]}]},
}
BUILT_IN_ROLES = ("viewer", "editor")
"""The user `bob-viewer` has that role beside Bob's, and so on."""


class ElasticsearchNode:
    """Has the parts of `LocalServices` that a rig uses."""

    def __init__(self, services):
        self._services = services
        self._account = Account.for_services()
        self._run = services.home.services / "elasticsearch8-run"
        self._daemon = Daemon("Elasticsearch", services.home.path / "elasticsearch8")
        self._roles = dict(ROLES)
        self.ca_certs = str(services.home.path / "elasticsearch8.pem")
        self.node = self

    def addresses(self):
        return self._services.addresses() | {"elasticsearch": self._daemon.url.replace("http:", "https:")}

    def give_role(self, user, role):
        """The node notices a changed roles.yml within a second or so. It lacks a module that the role API needs."""
        self._roles[user] = role
        (roles_file,) = self._run.glob("*/config/roles.yml")
        roles_file.write_text(yaml.safe_dump(self._roles))

    def credentials(self):
        return ADMINISTRATOR

    @contextmanager
    def running(self):
        self._daemon.stop()
        try:
            with self._services.home.locked():
                self._start()
            self._daemon.wait_until(self._is_ready)
            yield self
        finally:
            self._daemon.stop()
            shutil.rmtree(self._run, ignore_errors=True)

    def _is_ready(self, _url):
        with suppress(requests.ConnectionError):
            return requests.get(
                f"{self.addresses()['elasticsearch']}/_license", auth=ADMINISTRATOR, verify=self.ca_certs
            ).ok
        return False

    def _start(self):
        programs = self._services.home.services / "programs"
        if not (archive := programs / f"elasticsearch-{DISTRIBUTION.version}.zip").exists():
            with installing(archive) as (built, downloads):
                DISTRIBUTION.fetch(downloads).rename(built)
        shutil.rmtree(self._run, ignore_errors=True)
        shutil.unpack_archive(archive, self._run)
        (home,) = self._run.iterdir()
        for script in (home / "bin").iterdir():
            script.chmod(0o755)
        port = free_port()
        settings = {
            "discovery.type": "single-node",
            "network.host": HOST,
            "http.port": port,
            "transport.port": 0,
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "xpack.security.enabled": True,
            "xpack.security.http.ssl": {"enabled": True, "key": "node.key", "certificate": "node.pem"},
            "resource.reload.interval.high": "200ms",
            "xpack.license.self_generated.type": "trial",
        }
        (home / "config/elasticsearch.yml").write_text(yaml.safe_dump(settings))
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_certs)
        certificate = authority.issue_cert(HOST)
        certificate.private_key_pem.write_to_path(home / "config/node.key")
        certificate.cert_chain_pems[0].write_to_path(home / "config/node.pem")
        java_home = find_java(programs, self._account).resolve().parent.parent
        env = ["/usr/bin/env", f"ES_JAVA_HOME={java_home}", "ES_JAVA_OPTS=-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"]
        name, password = ADMINISTRATOR
        users = {name: ["superuser"]} | {role: [role] for role in ROLES}
        users |= {f"bob-{role}": ["bob", role] for role in BUILT_IN_ROLES}
        password_hash = bcrypt.hashpw(password.encode(), bcrypt.gensalt(4, b"2a")).decode()
        (home / "config/users").write_text("".join(f"{user}:{password_hash}\n" for user in users))
        grants = (f"{role}:{user}\n" for user, roles in users.items() for role in roles)
        (home / "config/users_roles").write_text("".join(grants))
        (home / "config/roles.yml").write_text(yaml.safe_dump(ROLES))
        self._account.take_ownership(self._run)
        self._daemon.start([*env, home / "bin/elasticsearch"], port, self._run, self._account)
