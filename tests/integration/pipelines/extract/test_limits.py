"""Files that would cost too much to read, or that refer to other files and addresses."""

import gzip
import io
import struct
import tarfile
import zipfile
import zlib
from contextlib import closing

import docx
import pytest

from tests.support.files import saved, zipped
from tests.support.server import Reply, Server

SVG = "http://www.w3.org/2000/svg"
ZEROS = bytes(60_000_000)


def tar_that_declares(size):
    (member := tarfile.TarInfo("sparse")).size = size
    return member.tobuf() + bytes(2048)


def nested(levels):
    data = b"innermost words"
    for level in range(levels):
        data = zipped(**{f"level{level}": data})
    return data


@pytest.mark.proxy("tika")
def test_an_archive_bomb_never_reaches_tika(rig, folder):
    eight_megabytes = zipped(**dict.fromkeys("abcdefgh", zipped(zeros=ZEROS[: 10**6])))
    bombs = {
        "/zip": zipped(zeros=ZEROS),
        "/gzip": gzip.compress(ZEROS),
        "/sparse tar": gzip.compress(tar_that_declares(10**9)),
        "/nested zip": zipped(**dict.fromkeys("abcdefgh", eight_megabytes)),
    }
    rig.add(folder)
    for path, bomb in bombs.items():
        folder.write(path, bomb)

    rig.sync()

    assert (rig.statuses(), rig.extractions) == (dict.fromkeys(bombs, "too_large"), 0)


@pytest.mark.parametrize(("levels", "status"), [(10, "ok"), (11, "truncated"), (300, "truncated")])
def test_archives_are_read_ten_deep(extract, levels, status):
    content = extract(nested(levels))

    assert (content.status, "innermost" in content.body) == (status, status == "ok")


def test_a_huge_picture_is_refused_by_its_header(extract):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0))

    content = extract(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(999))) + chunk(b"IEND", b""))

    assert (content.status, content.thumbnail) == ("too_large", None)
    assert "60,000 by 60,000" in content.reason


@pytest.mark.parametrize("fields", [{}, {"all": {"xpath": "/*"}}])
def test_entities_that_multiply_are_refused(extract, fields):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))

    content = extract(
        f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e9;</a>'.encode(), fields=fields
    )

    assert content.status != "ok"
    assert "entity expansions" in content.reason
    assert len(content.body or "") < 100


def test_no_parser_reads_another_file_or_opens_a_connection(extract, services):
    private = services.home.services / "readable-by-tika.txt"
    private.write_text("classified")
    with closing(Server()) as server:
        server.fail("", Reply(200, b"classified"))
        doctype = f"""<?xml version="1.0"?><!DOCTYPE a SYSTEM "{server.url}/dtd" [
            <!ENTITY f SYSTEM "{private.as_uri()}"><!ENTITY n SYSTEM "{server.url}/entity">]>"""
        (document := docx.Document()).add_paragraph("HERE")
        with zipfile.ZipFile(io.BytesIO(saved(document))) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        body = parts["word/document.xml"].partition(b"?>")[2].replace(b"HERE", b"&f; &n;")
        files = [
            f"{doctype}<a>words &f; &n;</a>".encode(),
            f'{doctype}<svg xmlns="{SVG}"><text>&f;</text><image href="{server.url}"/></svg>'.encode(),
            f'<html><iframe src="{private.as_uri()}"></iframe><img src="{server.url}">'.encode(),
            zipped(**parts | {"word/document.xml": doctype.encode() + body}),
        ]

        contents = [extract(data, ocr="all", fields={"all": {"xpath": "/*"}}) for data in files]

    assert "classified" not in repr(contents)
    assert server.requests == []
