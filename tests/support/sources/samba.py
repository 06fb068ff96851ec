"""The real Samba: a file server with users of its own, and a domain controller."""

import os
import struct
import subprocess
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import smbclient
import trustme
from smbclient._io import SMBFileTransaction, SMBRawIO
from smbprotocol.exceptions import SMBOSError
from smbprotocol.open import SMB2SetInfoRequest

from docferry.local.daemon import free_port
from tests.support.services.programs import open_folder, require, running
from tests.support.sources.local_folder import LocalFolder

PASSWORD = "Passw0rd.1"
DOMAIN, EVERYONE = "S-1-5-21-1-2-3", "S-1-1-0"
RIDS = {"root": 1000, "ferry": 1001, "ann": 1002, "bob": 1003, "cat": 1004, "sales": 2001, "interns": 2002}
SIDS = {name: f"{DOMAIN}-{rid}" for name, rid in RIDS.items()}
GROUPS = {"sales": ["ann", "bob"], "interns": ["bob", "cat"]}
IDENTITIES = {
    f"{user}@example.com": [f"sid:{SIDS[one]}" for one in SIDS if one == user or user in GROUPS.get(one, ())]
    for user in ("ann", "bob", "cat")
}
ALLOW, DENY, INHERIT_ONLY = 0, 1, 0x0B
READ, READ_DATA, WRITE_DATA, FULL = 0x1200A9, 0x1, 0x2, 0x1F01FF
SMB_CONF = """
[global]
interfaces = 127.0.0.1
bind interfaces only = yes
smb ports = {port}
private dir = {home}
lock directory = {home}
state directory = {home}
cache directory = {home}
pid directory = {home}
ncalrpc dir = {home}/rpc
log file = {home}/log
load printers = no
read only = no
[windows]
path = {home}/windows
vfs objects = acl_xattr
acl_xattr:ignore system acls = yes
acl_xattr:default acl style = everyone
[unix]
path = {home}/unix
[offline]
path = {home}/offline
vfs objects = offline
[dfs]
path = {home}/dfs
msdfs root = yes
"""


class FileServer:
    def __init__(self, home, port, process):
        self.home, self.port, self._process = home, port, process
        self._connections = {}

    def login(self, user):
        cache = self._connections.setdefault(user, {})
        return {"username": user, "password": PASSWORD, "port": self.port, "connection_cache": cache}

    def serving_processes(self):
        """One for each client that is connected."""
        serving = set()
        for child in psutil.Process(self._process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if child.name().startswith("smbd") and "-" not in child.name():
                    serving.add(child)
        return serving

    def drop_connections(self):
        self.close()
        for process in self.serving_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def close(self):
        for cache in self._connections.values():
            smbclient.reset_connection_cache(fail_on_error=False, connection_cache=cache)


@contextmanager
def file_server():
    """Its Unix users are in files that only it reads, so that the machine's own stay as they are."""
    smbd, port = require("smbd", "samba and samba-vfs-modules", as_root=True), free_port()
    if not (wrapper := next(Path("/usr/lib").glob("*/libnss_wrapper.so"), None)):
        pytest.skip("nss_wrapper is missing: install libnss-wrapper")
    with open_folder() as home:
        ids = {name: rid + 60_000 for name, rid in RIDS.items()} | {"root": 0, "nobody": 65534}
        users = [name for name in ids if name not in GROUPS]
        (home / "passwd").write_text("".join(f"{name}:x:{ids[name]}:{ids[name]}::/:/bin/false\n" for name in users))
        groups = {"root": [], "nobody": [], **GROUPS}.items()
        (home / "group").write_text("".join(f"{name}:x:{ids[name]}:{','.join(members)}\n" for name, members in groups))
        (conf := home / "smb.conf").write_text(SMB_CONF.format(home=home, port=port))
        for share in ("windows", "unix", "offline", "dfs"):
            (home / share).mkdir(0o755)
        files = {"LD_PRELOAD": wrapper, "NSS_WRAPPER_PASSWD": home / "passwd", "NSS_WRAPPER_GROUP": home / "group"}
        env = os.environ | files
        _run("net", "-s", conf, "setlocalsid", DOMAIN, env=env)
        for name in RIDS:
            if name in GROUPS:
                _run("net", "-s", conf, "groupmap", "add", f"rid={RIDS[name]}", f"unixgroup={name}", env=env)
            else:
                _run("pdbedit", "-s", conf, "-t", "-a", name, "-U", RIDS[name], env=env, input=f"{PASSWORD}\n" * 2)
        with running([smbd, "-F", "--no-process-group", "-s", conf], ("127.0.0.1", port), env=env) as process:
            yield (server := FileServer(home, port, process))
            server.close()


class Share(LocalFolder):
    """A new folder in one of the server's shares. A test changes its files on disk, and its permissions over SMB."""

    def __init__(self, server, share="windows"):
        super().__init__(server.home / share / uuid.uuid4().hex)
        self.server, self._share = server, share

    def settings(self):
        place = {"server": "127.0.0.1", "port": self.server.port, "share": self._share, "path": self.root.name}
        return {"type": "smb", **place, "username": "ferry", "password": PASSWORD, "share_readers": ["anyone"]}

    def set_acl(self, path, *entries, for_ferry=True):
        """An entry is a kind, a name or a SID, and perhaps rights and flags. docferry's account comes first."""
        aces = [_ace(*entry) for entry in [(ALLOW, "ferry", FULL)] * for_ferry + list(entries)]
        dacl = struct.pack("<BxHH2x", 2, 8 + sum(map(len, aces)), len(aces)) + b"".join(aces)
        file = SMBRawIO(self._unc(path), "rb", "rwd", 0x60000, **self.server.login("root"))
        request = SMB2SetInfoRequest()
        request["info_type"], request["additional_information"], request["file_id"] = 3, 4, file.fd.file_id
        request["buffer"] = struct.pack("<BxH4I", 1, 0x9004, 0, 0, 0, 20) + dacl
        with SMBFileTransaction(file) as transaction:
            transaction += (request, file.fd.connection.receive)

    def can_open(self, email, path):
        """Whether the server really lets this person read the file."""
        try:
            with SMBRawIO(self._unc(path), "rb", "rwd", READ_DATA, **self.server.login(email.partition("@")[0])):
                return True
        except SMBOSError as error:
            if error.ntstatus != 0xC0000022:
                raise
            return False

    def _unc(self, path):
        return f"//127.0.0.1/{self._share}/{self.root.name}{path}".replace("/", "\\")


class DomainController:
    """It speaks only LDAP, on an address of its own, since its ports cannot be changed."""

    def __init__(self, home):
        self.host, self.conf = f"127.77.{os.getpid() >> 8 & 255}.{os.getpid() & 255 or 1}", home / "etc/smb.conf"
        self.ca_certs = home / "ca.pem"

    def settings(self):
        login = {"username": "ferry@corp.example", "password": PASSWORD}
        return {"url": f"ldaps://{self.host}", **login, "ca_certs": str(self.ca_certs)}


@contextmanager
def domain_controller():
    samba = require("samba", "samba, samba-ad-provision and samba-dsdb-modules", as_root=True)
    with open_folder() as home:
        controller, authority = DomainController(home), trustme.CA()
        authority.cert_pem.write_to_path(controller.ca_certs)
        authority.issue_cert(controller.host).private_key_and_cert_chain_pem.write_to_path(key := home / "key.pem")
        key.chmod(0o600)
        (home / "empty").touch()
        options = {
            "interfaces": f"{controller.host}/8",
            "bind interfaces only": "yes",
            "server services": "ldap",
            **{f"{name} directory": home for name in ("pid", "winbindd socket")},
            "ncalrpc dir": home / "rpc",
            "log file": home / "log",
            **dict.fromkeys(("tls keyfile", "tls certfile"), key),
            "tls cafile": controller.ca_certs,
        }
        _run(
            *("samba-tool", "domain", "provision", "-s", home / "empty", f"--targetdir={home}", "--server-role=dc"),
            *("--realm=CORP.EXAMPLE", "--domain=CORP", "--host-name=dc1", f"--host-ip={controller.host}"),
            *("--dns-backend=NONE", f"--adminpass={PASSWORD}", f"--domain-sid={DOMAIN}"),
            *(f"--option={name}={value}" for name, value in options.items()),
        )
        _run("samba-tool", "user", "create", "ferry", PASSWORD, "-s", controller.conf)
        with running(
            [samba, "-F", "--no-process-group", "-M", "single", "-s", controller.conf], (controller.host, 636)
        ):
            yield controller


def _ace(kind, who, rights=READ, flags=0):
    authority, *numbers = map(int, SIDS.get(who, who).split("-")[2:])
    sid = struct.pack(f"<BB5xB{len(numbers)}I", 1, len(numbers), authority, *numbers)
    return struct.pack("<BBHI", kind, flags, 8 + len(sid), rights) + sid


def _run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not done.returncode, done.stderr
