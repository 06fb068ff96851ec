"""Computes Dropbox's hash of a file, to check a download against."""

import hashlib

BLOCK_SIZE = 4 * 1024 * 1024


class ContentHasher:
    """Dropbox's `content_hash`: the SHA-256 of the SHA-256 digests of a file's blocks."""

    def __init__(self) -> None:
        self._whole_blocks = hashlib.sha256()
        self._block = hashlib.sha256()
        self._filled = 0

    def update(self, data: bytes, /) -> None:
        while data:
            room = BLOCK_SIZE - self._filled
            part, data = data[:room], data[room:]
            self._block.update(part)
            self._filled += len(part)
            if self._filled == BLOCK_SIZE:
                self._whole_blocks.update(self._block.digest())
                self._block, self._filled = hashlib.sha256(), 0

    def hexdigest(self) -> str:
        blocks = self._whole_blocks.copy()
        if self._filled:
            blocks.update(self._block.digest())
        return blocks.hexdigest()
