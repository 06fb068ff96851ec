"""The embedder, on the real model: run on this machine, and behind a server."""

import json
import math
import os
import shutil
import subprocess
import sys
from array import array

import pytest
from pydantic import HttpUrl

from pipelines.embed.embedder import Embedder
from pipelines.embed.errors import ModelBusy, ModelError
from pipelines.embed.passages import Text
from pipelines.embed.query import UNRELATED_PASSAGES
from pipelines.embed.server import endpoint
from pipelines.embed.settings import SemanticSettings
from pipelines.embed.vectors import from_bytes
from tests.support.server import Reply, garbled, hang_up
from tests.support.services.embeddings_server import HOLIDAY, KEY, MILEAGE, MODEL, VACATION, real_model


def embedder(**settings):
    return Embedder(SemanticSettings(**settings))


def embed(one, *texts):
    return one.embed_texts(list(map(Text, texts)), lambda: None)


@pytest.fixture(scope="module")
def local():
    return embedder(model=MODEL)


def test_a_server_gives_the_same_vectors_as_the_local_model(local, model):
    texts = [f"{MILEAGE} {VACATION}", "12 34 56", MILEAGE]

    ours, theirs = embed(local, *texts), embed(embedder(**model.settings()), *texts)

    assert [len(one.vectors) for one in ours] == [3 * 384, 0, 384]  # The first has a section too.
    cosines = (from_bytes(ours[0].vectors, 384) * from_bytes(theirs[0].vectors, 384)).sum(axis=1)
    assert cosines.min() > 0.98
    assert local.embed_query(HOLIDAY).nearest(theirs[0].vectors[: 2 * 384]) == 1


@pytest.mark.parametrize(
    ("query", "is_understood"),
    [(HOLIDAY, True), ("tax", True), ("jkhsdf kjhwer lkjsd", False), ("Сколько дней отпуска мне положено?", False)],
)
def test_a_query_that_the_model_cannot_read_is_near_its_own_gibberish(local, query, is_understood):
    assert (local.embed_query(query).noise < 0.4) == is_understood


def test_prefixes_go_before_queries_and_passages(model):
    prefixed = embedder(**model.settings(query_prefix="query: ", passage_prefix="passage: "))

    embed(prefixed, VACATION)
    prefixed.embed_query(HOLIDAY)

    assert model.embedded[:2] == [f"passage: {VACATION}", f"query: {HOLIDAY}"]


def test_a_folders_model_is_known_by_its_bytes(tmp_path):
    for name in ("a", "b"):
        shutil.copytree(real_model().folder(), tmp_path / name, ignore=shutil.ignore_patterns("model.onnx"))
    first = embedder(model=str(tmp_path / "a"))
    assert "384" in first.check()
    assert first.fingerprint == embedder(model=str(tmp_path / "b")).fingerprint

    os.truncate(tmp_path / "b/onnx/model_quantized.onnx", 5000)

    damaged = embedder(model=str(tmp_path / "b"))
    assert first.fingerprint != damaged.fingerprint
    with pytest.raises(ModelError, match="cannot be loaded"):
        damaged.check()


@pytest.mark.parametrize(("name", "message"), [("absent", "There is no folder"), ("", "published as ONNX")])
def test_a_folder_with_no_model_is_refused(tmp_path, name, message):
    with pytest.raises(ModelError, match=message):
        embedder(model=str(tmp_path / name)).check()


def test_a_model_that_was_downloaded_asks_no_server_and_reports_to_nobody(model):
    real_model().folder()
    script = (
        "import os; from pipelines.embed.embedder import *; "
        f"print(Embedder(SemanticSettings(model={MODEL!r})).check(), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    env = os.environ | dict.fromkeys(("HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY"), model.url)
    del env["ORT_DISABLE_TELEMETRY"]

    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True).endswith("384 numbers 1\n")
    assert model.requests == []


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/v1/embeddings"),
        ("/v1/", "/v1/embeddings"),
        ("/v1/embeddings", "/v1/embeddings"),
        ("/openai/deployments/a/embeddings?api-version=1", "/openai/deployments/a/embeddings?api-version=1"),
    ],
)
def test_a_servers_address_may_be_given_in_any_usual_way(given, path):
    assert endpoint(HttpUrl(f"https://a.invalid{given}")) == f"https://a.invalid{path}"


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (Reply(401, {"error": {"message": f"{KEY} is wrong"}}), ModelError, "Check `semantic.api_key`"),
        (Reply(400, {"error": {"message": f"Too long for {KEY}"}}), ModelError, r"HTTP 400: Too long for \*\*\*"),
        (Reply(404, {"error": "model not found"}), ModelError, "model not found. Check `semantic.url`"),
        (Reply(307, headers={"Location": "/elsewhere"}), ModelError, "HTTP 307"),
        (Reply(429, headers={"Retry-After": "0"}), ModelBusy, "too busy"),
        (hang_up, ModelBusy, "does not answer"),
        (garbled, ModelError, "a vector for each text"),
        (Reply(200, {"data": []}), ModelError, "a vector for each text"),
        (Reply(200, {"data": [{"embedding": [0, 0]}]}), ModelError, "all zeros"),
        (Reply(200, {"data": [{"embedding": [1] * 5000}]}), ModelError, "Choose a smaller model"),
    ],
)
def test_a_bad_answer_is_an_error_that_names_its_cause(model, reply, error, message):
    model.fail("/v1/embeddings", reply)

    with pytest.raises(ModelError, match=message) as raised:
        embedder(**model.settings()).check()

    assert isinstance(raised.value, ModelBusy) == (error is ModelBusy)
    assert {request.path for request in model.requests} == {"/v1/embeddings"}


def test_files_wait_for_a_busy_server_and_people_do_not(model, set_limit):
    set_limit("pipelines.embed.embedder.BACKOFF_FACTOR", 1e9)
    one = embedder(**model.settings())
    model.fail("/v1/embeddings", Reply(503), times=3)

    for _ in range(2):
        with pytest.raises(ModelError, match="too busy"):
            one.embed_query(HOLIDAY)

    assert len(model.requests) == 1
    model.fail("/v1/embeddings", Reply(500), times=2)
    assert embed(one, VACATION)[0].vectors


def test_a_server_that_takes_few_texts_at_once_gets_fewer(model):
    model.fail(lambda request: len(json.loads(request.body)["input"]) > 3, Reply(413))
    sentences = [f"This is sentence number {number} of a short file." for number in range(10)]

    assert len(embed(embedder(**model.settings()), " ".join(sentences))[0].spans) == 10
    assert sorted(model.embedded) == sentences


def test_a_section_counts_for_less_if_its_passages_have_no_common_subject(local):
    def length_of_its_section(sentences):
        (text,) = embed(local, " ".join(sentences))
        return math.hypot(*array("b", text.vectors[-384:]))

    on_leave = [VACATION, "Vacation days that are not taken expire in March."]
    mixed = [VACATION, MILEAGE, *UNRELATED_PASSAGES]

    assert length_of_its_section(mixed) < 110 < 125 < length_of_its_section(on_leave) < 129
