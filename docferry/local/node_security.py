"""Makes the local node demand a password, since any user of this machine can reach its port."""

import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import bcrypt
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

BASIC_AUTHENTICATION = {
    "http_enabled": True,
    "order": 0,
    "http_authenticator": {"type": "basic", "challenge": True},
    "authentication_backend": {"type": "internal"},
}


def configure(config: Path, username: str, password: str) -> dict[str, Any]:
    """Write the security plugin's files, and return the node's settings for it."""
    # The password is random, so a slow hash would add nothing.
    password_hash = bcrypt.hashpw(password.encode()[:72], bcrypt.gensalt(rounds=4)).decode()
    files: dict[str, dict[str, Any]] = {
        "config": {"config": {"dynamic": {"authc": {"basic": BASIC_AUTHENTICATION}}}},
        "internal_users": {username: {"hash": password_hash}},
        "roles_mapping": {"all_access": {"users": [username]}},
        "roles": {},
        "action_groups": {},
        "tenants": {},
    }
    (config / "opensearch-security").mkdir()
    for name, entries in files.items():
        meta = {"_meta": {"type": name.replace("_", ""), "config_version": 2}}
        (config / "opensearch-security" / f"{name}.yml").write_text(yaml.safe_dump(meta | entries))
    _write_certificate(config / "node.pem", config / "node.key")
    return {
        "plugins.security.allow_default_init_securityindex": True,
        # The plugin reads its files only into a new index, so each password gets an index of its own.
        "plugins.security.config_index_name": f".security-{hashlib.sha256(password.encode()).hexdigest()[:8]}",
        "plugins.security.ssl.transport.pemcert_filepath": "node.pem",
        "plugins.security.ssl.transport.pemkey_filepath": "node.key",
        "plugins.security.ssl.transport.pemtrustedcas_filepath": "node.pem",
    }


def _write_certificate(certificate_file: Path, key_file: Path) -> None:
    """Write a self-signed certificate for traffic between nodes. The plugin demands one even of a lone node."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=local"),
        datetime.now(UTC),
    )
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=(now - timedelta(days=1)).replace(tzinfo=None),
        not_valid_after=(now + timedelta(days=3650)).replace(tzinfo=None),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
