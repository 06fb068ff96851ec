"""Private keys: one to hide in a text, and one with which connectors sign in to the stand-ins."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def _pem(key):
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def _self_signed(key):
    name, now = x509.Name.from_rfc4514_string("CN=app"), datetime.now(UTC).replace(tzinfo=None)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    return builder.sign(key, SHA256()).public_bytes(Encoding.PEM).decode()


RSA = rsa.generate_private_key(65537, 2048)
PEM = _pem(RSA)
PIECE = PEM.splitlines()[5]
PROSE = "Restart the server, and then look at its log. " * 100

# It is short, since every connector validates it on loading, which is slow for a long one.
APP_KEY = rsa.generate_private_key(65537, 1024)
APP_PEM, APP_CERTIFICATE = _pem(APP_KEY), _self_signed(APP_KEY)
