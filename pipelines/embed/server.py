"""Asks a server that speaks OpenAI's embeddings API."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import requests
import stamina
from pydantic import BaseModel, HttpUrl

from pipelines.causes import root_cause
from pipelines.embed.errors import ModelBusy, ModelError
from pipelines.embed.settings import SemanticSettings
from pipelines.embed.vectors import Vectors
from pipelines.settings import LOOPBACK

TIMEOUT = 120
MAX_PAUSE = 60
TOO_MUCH = (400, 413, 422)
BUSY = (408, 429, 502, 503, 504)


class _Entry(BaseModel):
    embedding: list[float]
    index: int = 0


class _Answer(BaseModel):
    data: list[_Entry]


class _Paused(ModelBusy):
    """The server has said for how many seconds to wait."""

    seconds: float


class _InternalError(ModelError):
    """It may pass in a moment, or be some servers' way to refuse a text."""


RETRIED = (ModelBusy, _InternalError)


class ServerModel:
    batch_size = 32  # The most that Hugging Face's server takes by default.
    concurrency = 4

    def __init__(self, settings: SemanticSettings, url: HttpUrl) -> None:
        self._url, self._key = endpoint(url), settings.api_key.get_secret_value() if settings.api_key else None
        self._session = requests.Session()
        self._session.trust_env = url.host not in LOOPBACK  # A proxy must not see what is meant for this machine.
        self._session.auth = self._authorize  # With none, Requests would send a password from ~/.netrc.
        self.name = f"The embeddings server at {url.scheme}://{url.host}:{url.port}"
        self.identity = settings.model

    def embed(self, texts: Sequence[str], timeout: float | None = None) -> Vectors:
        """With a timeout it asks only once, since a person is waiting."""
        return self._request(texts, timeout) if timeout else self._request_patiently(texts)

    @stamina.retry(
        on=lambda error: error.seconds if isinstance(error, _Paused) else isinstance(error, RETRIED),
        attempts=6,
        timeout=TIMEOUT,
        wait_initial=0.25,
    )
    def _request_patiently(self, texts: Sequence[str]) -> Vectors:
        return self._request(texts, TIMEOUT)

    def _request(self, texts: Sequence[str], timeout: float) -> Vectors:
        body = {"model": self.identity, "input": list(texts), "encoding_format": "float"}
        try:
            # A redirect would send people's text to an address that the operator has not chosen.
            answer = self._session.post(self._url, json=body, timeout=timeout, allow_redirects=False)
        except requests.RequestException as error:
            raise ModelBusy(
                f"{self.name} does not answer ({root_cause(error)}). Start it, or correct `semantic.url`."
            ) from error
        if answer.status_code in TOO_MUCH and len(texts) > 1:  # Some servers take fewer texts at once.
            halves = texts[: len(texts) // 2], texts[len(texts) // 2 :]
            return np.concatenate([self._request(half, timeout) for half in halves])
        if answer.status_code != 200:
            raise self._refusal(answer)
        with suppress(ValueError):
            entries = sorted(_Answer.model_validate_json(answer.content).data, key=lambda entry: entry.index)
            if len(entries) == len(texts):
                return np.array([entry.embedding for entry in entries], np.float32)
        raise ModelError(f"{self.name} does not answer with a vector for each text. Check `semantic.url`.")

    def _refusal(self, answer: requests.Response) -> ModelError:
        status = answer.status_code
        if status in (401, 403):
            return ModelError(f"{self.name} rejected our credentials. Check `semantic.api_key`.")
        if status == 500:
            return _InternalError(f"{self.name} keeps answering HTTP 500{self._detail(answer)}.")
        if status not in BUSY:
            remedy = " Check `semantic.url` and `semantic.model`." if status in (404, 405) or answer.is_redirect else ""
            return ModelError(f"{self.name} answered HTTP {status}{self._detail(answer)}.{remedy}")
        message = f"{self.name} is too busy (HTTP {status}{self._detail(answer)}). Run again later."
        if not (pause := answer.headers.get("Retry-After", "")).isdecimal():
            return ModelBusy(message)
        paused = _Paused(message)
        paused.seconds = float(min(int(pause), MAX_PAUSE))
        return paused

    def _detail(self, answer: requests.Response) -> str:
        with suppress(ValueError, LookupError, TypeError):
            error = answer.json()["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
            return f": {(text.replace(self._key, '***') if self._key else text)[:200].rstrip('.')}"
        return ""

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def endpoint(url: HttpUrl) -> str:
    """Return the address to post to. People give that, or the API's base address, or only the server's."""
    parts = urlsplit(str(url))
    base = parts.path.rstrip("/") or "/v1"
    return parts._replace(path=f"{base.removesuffix('/embeddings')}/embeddings").geturl()
