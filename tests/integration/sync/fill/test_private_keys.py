import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.files import zipped
from tests.support.keys import PEM, PIECE, PROSE, RSA

ANN = "ann@example.com"


def test_secrets_inside_an_archive_are_left_out(extract):
    inner = zipped(**{".aws/credentials": "hunter3"})
    content = extract(zipped(**{"app/.env": "PASSWORD=hunter2", "app/notes.txt": "harbour", "old.zip": inner}))

    assert ("harbour" in content.body, "hunter" in content.body, ".env" in content.reason) == (True, False, True)


def test_keys_are_no_hits_until_they_are_brought_back(rig, folder):
    rig.add(folder, readers="anyone").write("/server.key", PEM.encode())
    folder.write("/server.der", RSA.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()))
    folder.write("/server deck.key", b"Slides")
    folder.write("/server backup.zip", zipped(notes=PROSE, key=PEM))
    rig.sync()

    assert set(rig.search("server")) == set(rig.search("server", ANN)) == {"/server deck.key", "/server backup.zip"}
    assert PIECE not in str(rig.documents())
    assert rig.readers()["/server.key"] == {"nobody"}
    assert "It is a private key" in rig.run("explain", "server.key").stdout
    assert rig.sync().downloaded == 0

    rig.add(folder, readers="anyone", exclude="!/server.key")
    rig.sync()
    assert ("/server.key" in rig.search("server", ANN), PIECE in rig.texts()["/server.key"]) == (True, True)

    folder.move("/server.key", "/other.key")
    rig.sync()
    assert PIECE not in str(rig.documents())


@pytest.mark.proxy("tika")
@pytest.mark.parametrize("command", [["sync"], ["rebuild", "files"]])
def test_keys_that_are_indexed_already_go_without_being_read_again(rig, folder, monkeypatch, command):
    rig.add(folder).write("/server.key", PEM.encode())
    with monkeypatch.context() as before_screening:
        before_screening.setattr("sync.model.document.without_keys", lambda content: content)
        rig.sync()
    rig.request("DELETE", "/{}.state/_doc/rules:files")
    assert PIECE in str(rig.documents())

    assert rig.run(*command).returncode == 0
    assert (PIECE in str(rig.documents()), rig.extractions) == (False, 1)
