import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from trustme import CA

from pipelines.extract.content import Content
from pipelines.extract.private_keys import IS_A_KEY, without_keys
from tests.support.files import zipped

ANN = "ann@example.com"
RSA, SHORT = rsa.generate_private_key(65537, 2048), ed25519.Ed25519PrivateKey.generate()
PEM = RSA.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
PIECE = PEM.splitlines()[5]
CERTIFICATE = CA().cert_pem.bytes().decode()
PROSE = "Restart the server, and then look at its log. " * 100


def screened(body):
    return without_keys(Content("ok", "Read.", body=body))


KEYS = {
    "pem": PEM,
    "windows": PEM.replace("\n", "\r\n"),
    "as the pipeline leaves it": " ".join(PEM.split()),
    "cut short": PEM[:900],
    "locked": RSA.private_bytes(
        Encoding.PEM, PrivateFormat.TraditionalOpenSSL, serialization.BestAvailableEncryption(b"password")
    ).decode(),
    "short": SHORT.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    "ssh": SHORT.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode(),
    "pgp": PEM.replace("PRIVATE KEY", "PGP PRIVATE KEY BLOCK"),
    "with its chain": CERTIFICATE * 5 + PEM,
    "service account": json.dumps({"type": "service_account", "private_key": PEM, "token_uri": "x" * 500}),
    "putty": f"PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 2\n{PIECE}\n{PIECE}\nPrivate-MAC: 0af3",
    "age": f"# created: 2026-01-01\n# public key: age1{'q' * 58}\nAGE-SECRET-KEY-1{'Q' * 58}",
}


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_is_known_in_every_form(kind):
    assert screened(KEYS[kind]) == IS_A_KEY


@pytest.mark.parametrize(
    "text",
    [
        CERTIFICATE,
        "Paste it:\n-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        "A PRIVATE KEY",
    ],
    ids=["certificate", "manual", "prose"],
)
def test_what_only_speaks_of_keys_is_kept(text):
    assert screened(text).body == text


def test_a_key_is_cut_out_of_a_longer_text():
    assert screened(f"{PROSE}{PEM}The end.").body.split() == f"{PROSE} The end.".split()


def test_a_key_is_taken_out_of_headings_and_properties_too():
    content = Content("ok", "Read.", body=PROSE, headings=["Steps", PEM[:200]], properties={"description": [PEM]})

    left = without_keys(content)

    assert (left.body, left.headings, left.properties) == (PROSE, ["Steps"], {"description": []})


def test_secrets_inside_an_archive_are_left_out(extract):
    inner = zipped(**{".aws/credentials": "hunter3"})
    content = extract(zipped(**{"app/.env": "PASSWORD=hunter2", "app/notes.txt": "harbour", "old.zip": inner}))

    assert ("harbour" in content.body, "hunter" in content.body, ".env" in content.reason) == (True, False, True)


def test_keys_are_no_hits_until_they_are_brought_back(rig, folder):
    rig.add(folder, readers="anyone").write("/server.key", PEM.encode())
    folder.write("/server.der", RSA.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()))
    folder.write("/server deck.key", b"Slides")
    folder.write("/server backup.zip", zipped(notes=PROSE, key=PEM))
    rig.sync()

    assert set(rig.search("server")) == set(rig.search("server", ANN)) == {"/server deck.key", "/server backup.zip"}
    assert PIECE not in str(rig.documents())
    assert rig.readers()["/server.key"] == {"nobody"}
    assert "It is a private key" in rig.run("explain", "server.key").stdout
    assert rig.sync().downloaded == 0

    rig.add(folder, readers="anyone", exclude="!/server.key")
    rig.sync()
    assert ("/server.key" in rig.search("server", ANN), PIECE in rig.texts()["/server.key"]) == (True, True)

    folder.move("/server.key", "/other.key")
    rig.sync()
    assert PIECE not in str(rig.documents())


@pytest.mark.parametrize("command", [["sync"], ["rebuild", "files"]])
def test_keys_that_are_indexed_already_go_without_being_read_again(rig, folder, monkeypatch, command):
    rig.add(folder).write("/server.key", PEM.encode())
    with monkeypatch.context() as before_screening:
        before_screening.setattr("sync.model.document.without_keys", lambda content: content)
        rig.sync()
    rig.request("DELETE", "/{}.state/_doc/rules:files")
    assert PIECE in str(rig.documents())

    assert rig.run(*command).returncode == 0
    assert (PIECE in str(rig.documents()), rig.extractions) == (False, 1)
