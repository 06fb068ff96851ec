import os

from connectors import registry


def test_connectors_are_found_by_entry_point_in_any_package():
    assert {"dropbox", "folder", "google_drive", "zip"} <= set(registry.type_names())


def test_a_connector_that_is_installed_later_is_found(tmp_path, monkeypatch):
    os.utime(tmp_path, (0, 0))
    monkeypatch.syspath_prepend(tmp_path)
    assert "later" not in registry.type_names()

    (package := tmp_path / "later-1.0.dist-info").mkdir()
    (package / "entry_points.txt").write_text("[docferry.connectors]\nlater = connectors.folder:FolderConnector\n")

    assert registry.connector_type("later") is registry.connector_type("folder")
