"""Search by meaning under `docferry serve`."""

import requests

from tests.support.rig import OPERATOR
from tests.support.server import hang_up
from tests.support.service import eventually
from tests.support.services.embeddings_server import HOLIDAY, MILEAGE, PETROL, VACATION


def test_the_service_embeds_files_and_pushes_by_itself_and_outlasts_an_outage(
    rig, folder, model, push, serve, set_limit
):
    set_limit("docferry.embedding_loop.MAX_BACKOFF", 0.1)
    set_limit("pipelines.embed.embedder.BACKOFF_FACTOR", 0)
    rig.config["semantic"] = model.settings()
    rig.add(folder).write("/handbook.txt", VACATION.encode())
    model.fail("/v1/embeddings", hang_up)
    service = serve().listening()

    def get(path, **query):
        return requests.get(f"{service.url}{path}", query, headers=OPERATOR)

    def names(query):
        return [hit["name"] for hit in get("/api/search", q=query).json()["hits"]]

    eventually(lambda: service.logged("Embedding has stopped, and will be tried again"))
    eventually(lambda: names("vacation") == ["handbook.txt"])
    assert get("/api/search", q="vacation").json()["model_down"]
    assert "your words alone" in get("/", q="vacation").text
    assert "Embedding has stopped" in get("/status").text
    assert service.metrics()["docferry_embeddings", "files", "pending"] == 1

    model.heal()
    push({"id": "1", "title": "Travel", "body": MILEAGE})

    eventually(lambda: (names(HOLIDAY), names(PETROL)) == (["handbook.txt"], ["Travel"]))
    assert service.metrics()["docferry_embeddings", "files", "ok"] == 1
    assert len(service.logged("Embedding has stopped, and will be tried again")) == 1
