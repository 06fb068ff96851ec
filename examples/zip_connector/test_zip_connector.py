from zipfile import ZipFile

import pytest
from docferry_zip import ZipConnector, ZipSettings

from connectors import Context
from connectors.contract import Contract


class Archive:
    def __init__(self, path):
        self.path = path
        self.members = {}
        self.save()

    def write(self, path, data):
        self.members[path] = data
        self.save()

    def move(self, path, to):
        self.write(to, self.members.pop(path))

    def delete(self, path):
        del self.members[path]
        self.save()

    def save(self):
        with ZipFile(self.path, "w") as archive:
            for path, data in self.members.items():
                archive.writestr(path.removeprefix("/"), data)


class TestZipConnector(Contract):
    @pytest.fixture
    def source(self, tmp_path):
        return Archive(tmp_path / "documents.zip")

    @pytest.fixture
    def connect(self, source):
        return lambda: ZipConnector(ZipSettings(archive=source.path), Context())
