"""Speaks OpenAI's embeddings API, as its reference describes it, with the real model behind it."""

import json
from functools import cache

from pipelines.embed.local import LocalModel
from pipelines.embed.settings import SemanticSettings
from tests.support.server import Reply, Server

MODEL = "Xenova/all-MiniLM-L6-v2"
KEY = "sk-the-key"

VACATION = "Every full-time employee receives four weeks of paid vacation each year."
HOLIDAY = "how much holiday am I entitled to"
"""Has no word in common with `VACATION`."""
MILEAGE = "Staff who use their own vehicle for business trips are reimbursed 45 pence per mile."
PETROL = "petrol expenses"


@cache
def real_model():
    return LocalModel(SemanticSettings(model=MODEL))


class EmbeddingsServer(Server):
    """Knows the model `whole`, and `short`, which gives the first 256 numbers of each of its vectors."""

    def __init__(self):
        super().__init__()
        self.embedded = []

    def settings(self, **more):
        return {"url": f"{self.url}/v1", "model": "whole", "api_key": KEY} | more

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return Reply(401, {"error": {"message": "Incorrect API key provided."}})
        body = json.loads(request.body)
        if request.path != "/v1/embeddings" or not (size := {"whole": 384, "short": 256}.get(body["model"])):
            return Reply(404, {"error": {"message": f"The model {body['model']} does not exist."}})
        self.embedded += body["input"]
        vectors = real_model().embed(body["input"])[:, :size].tolist()
        data = [{"object": "embedding", "index": number, "embedding": one} for number, one in enumerate(vectors)]
        return Reply(200, {"object": "list", "model": body["model"], "data": data[::-1]})  # No order is promised.
