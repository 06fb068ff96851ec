"""Stands in for the id of a file in a closed folder, since in some sources an id is the file's path.

An opaque id is the true one, encrypted with the id of the source's index. A hash would not do, since anyone could try
folder names against it. It changes when the index is rebuilt.
"""

import hashlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

BLOCK_SIZE = 128  # Ids are padded, so that their length says little about the folders' names.


def opaque_id(index_id: str, item_id: str) -> str:
    encoded = item_id.encode()
    return urlsafe_b64encode(_cipher(index_id).encrypt(encoded + bytes(-len(encoded) % BLOCK_SIZE), None)).decode()


def true_id(index_id: str, given: str) -> str:
    """Return the id that an opaque one stands for. Any other id is returned as it is."""
    try:
        return _cipher(index_id).decrypt(urlsafe_b64decode(given), None).rstrip(b"\0").decode()
    except (InvalidTag, ValueError):
        return given


def _cipher(index_id: str) -> AESSIV:
    return AESSIV(hashlib.sha256(index_id.encode()).digest())
