"""Workers share the embedding stage."""

import uuid
from contextlib import ExitStack

import pytest

from sync.errors import SyncError
from tests.support.files import needs
from tests.support.service import RunningCommand, eventually
from tests.support.services.embeddings_server import HOLIDAY, VACATION
from tests.support.services.redis_server import redis_server

pytestmark = needs("redis-server")


@pytest.fixture
def worker(rig, folder, model, tmp_path, set_limit):
    set_limit("sync.embed.run.MAX_BATCH_TEXT", 1)
    rig.config["semantic"] = model.settings()
    rig.add(folder).write("/handbook.txt", VACATION.encode())
    for number in range(5):
        folder.write(f"/{number}.txt", f"The minutes of meeting {number}".encode())
    rig.sync()

    def start():
        started = RunningCommand(["worker", "-c", rig.config_file], tmp_path / f"{uuid.uuid4()}.log")
        running.callback(started.kill)
        eventually(lambda: started.logged("Waiting for work"))
        return started

    with redis_server() as address, ExitStack() as running:
        rig.config["workers"] = {"redis": address}
        yield start


def test_a_worker_that_is_busy_embedding_still_reads_and_leaves_the_rest_to_another(rig, folder, model, worker):
    first, second = worker(), None

    def meanwhile(request, answer):
        nonlocal second
        folder.write("/new.txt", b"")
        rig.sync()
        second = worker()
        eventually(lambda: len(second.logged("Embedded a batch")) == 5)
        return answer()

    model.fail("/v1/embeddings", meanwhile, times=1)

    assert rig.embed() == {"ok": 6}
    assert (len(first.logged("Read a batch")), len(first.logged("Embedded a batch"))) == (1, 1)
    assert rig.ranking(HOLIDAY) == ["/handbook.txt"]


def test_a_worker_with_another_model_writes_nothing(rig, model, worker):
    worker()
    rig.config["semantic"] = model.settings(model="short")

    with pytest.raises(SyncError, match="`semantic` settings differ"):
        rig.embed()

    assert model.embedded == []
