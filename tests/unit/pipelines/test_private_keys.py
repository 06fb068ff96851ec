"""Private keys are recognised in extracted text, and cut out of it."""

import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from trustme import CA

from pipelines.extract.content import Content
from pipelines.extract.private_keys import IS_A_KEY, without_keys
from tests.support.keys import PEM, PIECE, PROSE, RSA

SHORT = ed25519.Ed25519PrivateKey.generate()
CERTIFICATE = CA().cert_pem.bytes().decode()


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
