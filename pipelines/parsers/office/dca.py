"""Reads IBM's Document Content Architecture (DCA) in its revisable form, as DisplayWrite saves it."""

from typing import IO

SIGNATURE = b"\x00\x05\xe1\x03\x00"
BODY_TEXT = b"\xe8\x07"
FIELD_HEADER = 5  # A field starts with its length, class, type and format.
CONTROL_SEQUENCE = 0x2B  # It is followed by its class, and by a count that includes itself.
FIRST_GRAPHIC = 0x40


def read(file: IO[bytes], max_characters: int) -> str:
    stream = bytearray()
    while (size := int.from_bytes(file.read(2))) >= FIELD_HEADER:
        field = file.read(size - 2)
        if field.startswith(BODY_TEXT):
            stream += field[FIELD_HEADER - 2 :]
    text, position = bytearray(), 0
    while position < len(stream) and len(text) <= max_characters:
        if (code := stream[position]) == CONTROL_SEQUENCE:
            position += 1 + int.from_bytes(stream[position + 2 : position + 3])
        else:
            text.append(max(code, FIRST_GRAPHIC))  # A one-byte control separates words, as a space does.
        position += 1
    return text.decode("cp500")
