"""A source in which one person's file lies behind thousands of nearer ones that are closed to them."""

from tests.support.services.embeddings_server import HOLIDAY, VACATION

ANN, BOB = "ann@example.com", "bob@example.com"
FILES, SENTENCES = 250, 8


def check_that_each_person_finds_their_own_best_passage(rig):
    """There are more closed files than any vector search returns, and it is run on both kinds of cluster."""

    def push(*documents):
        url, token = "/api/ws/v1/sources/wiki/documents/bulk_create", {"Authorization": "Bearer wiki-token"}
        assert not any(one["errors"] for one in rig.browser().post(url, json=documents, headers=token).json["results"])

    def closed(number):
        body = " ".join(f"You are entitled to holiday under rule {number}-{n}." for n in range(SENTENCES))
        return {"id": number, "title": f"Rule {number}", "body": body, "_allow_permissions": [f"user:{ANN}"]}

    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token"}
    for start in range(0, FILES, 100):
        push(*map(closed, range(start, min(start + 100, FILES))))
    push(own := {"id": "own", "title": "Handbook", "body": VACATION, "_allow_permissions": [f"user:{BOB}"]})
    assert rig.embed("wiki") == {"ok": FILES + 1}

    (hit,) = rig.find(HOLIDAY, BOB).hits
    assert (hit.file.id, hit.snippets[0].marked_texts()) == ("own", [VACATION])
    assert "/Handbook" not in rig.ranking(HOLIDAY, ANN)

    push(own | {"_allow_permissions": ["somebody else"]})
    assert rig.ranking(HOLIDAY, BOB) == []
    assert rig.embed("wiki") == {"reused": 1}
    assert rig.ranking(HOLIDAY, BOB) == []
