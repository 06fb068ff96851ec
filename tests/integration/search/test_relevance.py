"""A sample of what `make bench CASES=relevance` measures in full."""

import json
import statistics

import pytest

from benchmarks.relevance import COLLECTIONS, ndcg

LANGUAGES = ("ar", "de", "en", "ru", "zh")
SAMPLE = slice(0, 240, 8)


def test_questions_find_their_answers_in_a_share_of_many_languages(rig, folder):
    if not COLLECTIONS.is_dir():
        pytest.skip("the test collections are absent: set DOCFERRY_RELEVANCE to their folder")
    collections = {code: json.loads((COLLECTIONS / f"xquad-{code}.json").read_bytes()) for code in LANGUAGES}
    for code, collection in collections.items():
        for id_, text in collection["documents"].items():
            folder.write(f"/{code}{id_}.txt", text.encode())
    rig.add(folder)
    rig.sync()
    rig.request("POST", "/{}/_refresh")
    browser = rig.browser()

    def score(code, query):
        answer = browser.get(
            "/api/search", query_string={"q": query["text"]}, headers={"Authorization": "Bearer the-token"}
        )
        return ndcg([hit["name"] for hit in answer.json["hits"]], {f"{code}{id_}.txt" for id_ in query["relevant"]})

    scores = {
        code: statistics.mean(score(code, query) for query in one["queries"][SAMPLE])
        for code, one in collections.items()
    }
    assert min(scores.values()) > 0.85, scores
