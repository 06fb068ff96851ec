"""IBM's Document Content Architecture in its revisable form, as DisplayWrite saves it."""

from typing import IO

SIGNATURE = b"\x00\x05\xe1\x03\x00"
BODY_TEXT = b"\xe8\x07"
FIELD_HEADER = 5  # Length, class, type and format.
CONTROL_SEQUENCE = 0x2B  # Then its class, and a count that includes itself.
FIRST_GRAPHIC = 0x40


def read(file: IO[bytes], most_characters: int) -> str:
    stream = bytearray()
    while (size := int.from_bytes(file.read(2))) >= FIELD_HEADER:
        field = file.read(size - 2)
        if field.startswith(BODY_TEXT):
            stream += field[FIELD_HEADER - 2 :]
    text, position = bytearray(), 0
    while position < len(stream) and len(text) <= most_characters:
        if (code := stream[position]) == CONTROL_SEQUENCE:
            position += 1 + int.from_bytes(stream[position + 2 : position + 3])
        else:
            text.append(max(code, FIRST_GRAPHIC))  # Every control of one byte parts words, as a space does.
        position += 1
    return text.decode("cp500")
