"""The queue, as the holder of a fill and its workers both see it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import parse_qsl

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from docferry.config.workers import WorkerSettings
from pipelines.causes import root_cause
from sync import workers
from sync.workers import Batch, BatchStatus, WorkersUnavailable

TASK = "docferry.fill"
TIMEOUT = 10
PING_TIMEOUT = 3.0
STATUS_TTL = 600
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}  # Celery checks neither by default.


class Queue:
    def __init__(self, settings: WorkerSettings, prefix: str) -> None:
        self._prefix = f"docferry:{prefix}:"
        address, _, files = settings.redis.get_secret_value().partition("?")
        tls = {**VERIFIED, **dict(parse_qsl(files))} if address.lower().startswith("rediss:") else {}
        timeouts = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT}
        self._redis = Redis.from_url(address, **timeouts, **tls)
        self._sending = threading.Lock()
        self.celery = Celery(set_as_current=False, broker=address)
        self.celery.conf.update(
            accept_content=["json"],
            broker_connection_max_retries=None,
            broker_transport_options={"global_keyprefix": self._prefix, **timeouts},
            broker_use_ssl=tls,
            task_ignore_result=True,
            worker_prefetch_multiplier=1,
        )

    def ping(self) -> None:
        self.reach()
        with self._talking(), self._sending:
            if not self.celery.control.ping(timeout=PING_TIMEOUT, limit=1):
                raise WorkersUnavailable("No worker answers. Start one with `docferry worker`.")

    def reach(self) -> None:
        with self._talking():
            self._redis.ping()

    def send(self, ticket: str, batch: Batch) -> None:
        """The batch lapses as we give up on it, by Redis's clock. So no worker starts it late, and no path lingers."""
        with self._talking():
            self._redis.set(f"{self._prefix}batch:{ticket}", batch.model_dump_json(), ex=int(workers.DEADLINE))
            self.celery.send_task(TASK, [ticket])

    def claim(self, ticket: str) -> Batch | None:
        key = f"{self._prefix}batch:{ticket}"
        with self._talking(), self._redis.pipeline() as at_once:
            at_once.get(key)
            at_once.delete(key)
            batch, _ = at_once.execute()
        return Batch.model_validate_json(batch) if batch else None

    def tell(self, ticket: str, news: BatchStatus) -> None:
        with self._talking():
            self._redis.set(self._prefix + ticket, news.model_dump_json(), ex=STATUS_TTL)

    def news(self, tickets: Sequence[str]) -> list[BatchStatus | None]:
        with self._talking():
            told = self._redis.mget([self._prefix + ticket for ticket in tickets])
        return [BatchStatus.model_validate_json(news) if news else None for news in told]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, KombuError, OSError) as error:
            raise WorkersUnavailable(f"Cannot use Redis ({root_cause(error)}). Check `workers.redis`.") from error
