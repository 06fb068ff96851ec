"""Reads IWA, the format in which Pages, Numbers and Keynote have stored their objects since 2013.

An .iwa file is a series of Snappy blocks. Unpacked, it is a series of objects, each a header and Protocol Buffers
messages. Apple publishes no schema, so fields are known by their numbers.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import cramjam
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

BLOCK_HEADER_SIZE = 4  # It is a zero, and then the block's length in three bytes.
HEADER_ID, HEADER_MESSAGES = 1, 2
MESSAGE_TYPE, MESSAGE_LENGTH = 1, 3


class Message:
    """A Protocol Buffers message that is read without its schema."""

    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[Any]] = defaultdict(list)
        for field in UnknownFieldSet(Empty.FromString(data)):
            self._fields[field.field_number].append(field.data)

    def number(self, field: int) -> int:
        return next((value for value in self._fields[field] if isinstance(value, int)), 0)

    def data(self, field: int) -> bytes:
        return b"".join(self._blobs(field))

    def texts(self, field: int) -> list[str]:
        return [blob.decode(errors="replace") for blob in self._blobs(field)]

    def messages(self, *path: int) -> list["Message"]:
        """The messages that are reached by following these fields, one within another."""
        if not path:
            return [self]
        return [inner for blob in self._blobs(path[0]) for inner in Message(blob).messages(*path[1:])]

    def _blobs(self, field: int) -> list[bytes]:
        return [value for value in self._fields[field] if isinstance(value, bytes)]


class Object(NamedTuple):
    """One object of a document. Others refer to it by its id."""

    id: int
    type: int
    data: bytes


def objects(iwa: bytes) -> Iterator[Object]:
    """Yield the objects of one .iwa file."""
    stream = io.BytesIO(b"".join(_blocks(io.BytesIO(iwa))))
    while header_size := _varint(stream):
        header = Message(stream.read(header_size))
        for position, message in enumerate(header.messages(HEADER_MESSAGES)):
            data = stream.read(message.number(MESSAGE_LENGTH))
            if position == 0:  # Any further messages are patches for other versions of the program.
                yield Object(header.number(HEADER_ID), message.number(MESSAGE_TYPE), data)


def _blocks(file: io.BytesIO) -> Iterator[bytes]:
    while header := file.read(BLOCK_HEADER_SIZE):
        yield bytes(cramjam.snappy.decompress_raw(file.read(int.from_bytes(header[1:], "little"))))


def _varint(stream: io.BytesIO) -> int:
    """Read a number of variable length. It is 0 at the end of the stream."""
    value = 0
    for shift in range(0, 64, 7):
        byte = int.from_bytes(stream.read(1))
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
