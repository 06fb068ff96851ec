"""Builds small Pages, Numbers and Keynote files, in the format that they have had since 2013."""

import struct

import cramjam

from tests.support.files import zipped


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def message(*fields):
    """Encode pairs of a field's number and its value, which is a number, a text or another message."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def iwa(*objects):
    """Encode objects, each as (id, type, message), in blocks so small that an object spans several."""
    stream = b""
    for object_id, kind, data in objects:
        header = message((1, object_id), (2, message((1, kind), (3, len(data)))))
        stream += varint(len(header)) + header + data
    blocks = (bytes(cramjam.snappy.compress_raw(stream[start : start + 40])) for start in range(0, len(stream), 40))
    return b"".join(b"\0" + len(block).to_bytes(3, "little") + block for block in blocks)


def text(object_id, words):
    return object_id, 2001, message((3, words))


def package(*objects, **parts):
    return zipped(**{f"Index/{name}.iwa": iwa(*held) for name, held in {"Document": objects, **parts}.items()})


def pages(words):
    return package((1, 10000, b""), text(2, words), (3, 3056, message((1, "a comment"))))


def keynote(words):
    return package((1, 1, b""), (2, 2, message((1, "no sheet"))), Slide=[text(3, words)], MasterSlide=[text(4, "Edit")])


def numbers(words, *, old_layout=False):
    """A sheet with one row: these words, -48250.75, and 14 March 2025."""
    amount = (1 << 127 | (6176 - 2) << 113 | 4825075).to_bytes(16, "little")
    values = [(8, struct.pack("<I", 7)), (1, amount), (4, struct.pack("<d", 8838 * 86400))]
    cells = b"".join(struct.pack("<B7xI", 5, flags) + value for flags, value in values)
    row = message((2, 3), (3 if old_layout else 6, cells), (7, struct.pack("<4h", 0, -1, 16, 44)))
    store = message((3, message((1, message((2, message((1, 4))))))), (4, message((1, 5))))
    return package(
        (2, 2, message((1, "Suppliers"))),
        (3, 6001, message((4, store), (8, "Orders"))),
        Tile=[(4, 6002, message((5, row)))],
        DataList=[(5, 6005, message((3, message((1, 7), (3, words)))))],
    )
