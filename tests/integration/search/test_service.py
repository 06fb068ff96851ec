import pytest

from docferry.app.search import SearchService
from docferry.app.users import User
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.search.request import SearchRequest

ANN, BOB, OPERATOR = User("ann@example.com"), User("bob@example.com"), User(None)


@pytest.fixture
def service(rig, drive, closed_port):
    """Its Tika does not answer."""
    for name in ("/Lay-offs/list.txt", "/Lay-offs/copy.txt"):
        drive.write(name, b"names of people")
        drive.share(name, ANN.email)
    rig.add(drive)
    rig.sync()
    rig.config["tika"]["url"] = f"http://127.0.0.1:{closed_port}"
    config = load_config(rig.config_file)
    return SearchService(config, lambda: open_catalog(config))


def test_a_search_merges_copies_and_masks_folders_unless_it_is_told_otherwise(service):
    def paths(user, **options):
        results = service.search(user, SearchRequest(query="people", **options)).results
        return results.total, [[hit.file.path, *(one.path for one in hit.other_locations)] for hit in results.hits]

    assert paths(ANN) == (1, [["/…/copy.txt", "/…/list.txt"]])
    assert paths(ANN, merge_copies=False, mask_folders=False) == (2, [["/Lay-offs/copy.txt"], ["/Lay-offs/list.txt"]])
    assert paths(BOB) == paths(BOB, merge_copies=False, mask_folders=False) == (0, [])


def test_get_gives_a_reader_the_text_and_treats_a_closed_file_as_a_missing_one(service, drive):
    file_id, folder_id = drive.find("/Lay-offs/list.txt").id, drive.find("/Lay-offs").id

    view = service.get(ANN, "files", file_id)

    assert (view.text.text, view.hit.file.path, view.hit.file.readers) == ("names of people", "/…/list.txt", None)
    assert "Lay-offs" not in repr(view)
    assert view.hit.file.sync.ancestors == [], "in some sources the ancestors are paths"
    assert service.get(ANN, "files", view.hit.file.id).hit == view.hit
    assert service.get(OPERATOR, "files", file_id).hit.file.path == "/Lay-offs/list.txt"
    closed = [
        (BOB, "files", file_id),
        (ANN, "files", "missing"),
        (ANN, "other", file_id),
        (OPERATOR, "files", folder_id),
    ]
    assert [service.get(*call) for call in closed] == [None] * 4
