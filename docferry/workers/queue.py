"""The queue, as the holder of a fill and its workers both see it."""

import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from docferry.workers.settings import WorkerSettings
from pipelines.causes import root_cause
from sync import handout
from sync.handout import Batch, News, WorkersAway

TASK = "docferry.fill"
TIMEOUT = 10
ROLL_CALL = 3.0
NEWS_KEPT = 600


class Queue:
    def __init__(self, settings: WorkerSettings, prefix: str) -> None:
        address, self._prefix = settings.redis.get_secret_value(), f"docferry:{prefix}:"
        timeouts = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT}
        self._redis = Redis.from_url(address, **timeouts)
        self._sending = threading.Lock()
        self.celery = Celery(set_as_current=False, broker=address)
        self.celery.conf.update(
            accept_content=["json"],
            broker_connection_max_retries=None,
            broker_transport_options={"global_keyprefix": self._prefix, **timeouts},
            broker_use_ssl=address.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},  # Off by default.
            task_ignore_result=True,
            worker_prefetch_multiplier=1,
        )

    def roll_call(self) -> None:
        self.reach()
        with self._talking(), self._sending:
            if not self.celery.control.ping(timeout=ROLL_CALL, limit=1):
                raise WorkersAway("No worker answers. Start one with `docferry worker`.")

    def reach(self) -> None:
        with self._talking():
            self._redis.ping()

    def send(self, ticket: str, batch: Batch) -> None:
        """Its ticket lapses as we give up on it, by Redis's clock, so that no worker starts it late."""
        with self._talking():
            self._redis.set(self._prefix + ticket, "", ex=int(handout.DEADLINE))
            self.celery.send_task(TASK, [ticket, batch.model_dump_json()])

    def claim(self, ticket: str, news: News) -> bool:
        with self._talking():
            return bool(self._redis.set(self._prefix + ticket, news.model_dump_json(), ex=NEWS_KEPT, xx=True))

    def tell(self, ticket: str, news: News) -> None:
        with self._talking():
            self._redis.set(self._prefix + ticket, news.model_dump_json(), ex=NEWS_KEPT)

    def news(self, tickets: Sequence[str]) -> list[News | None]:
        with self._talking():
            told = self._redis.mget([self._prefix + ticket for ticket in tickets])
        return [News.model_validate_json(news) if news else None for news in told]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, KombuError, OSError) as error:
            raise WorkersAway(f"Redis does not answer ({root_cause(error)}). Check `workers.redis`.") from error
