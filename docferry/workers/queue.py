"""The queue between a job and its workers: Celery carries tickets, and Redis holds each batch and its status.

Tickets for embedding have a Redis list of their own, so that no batch of files to read waits behind them.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast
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
EMBEDDING_TICKETS = "to-embed"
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
        self.check_redis()
        with self._translating_errors(), self._sending:
            if not self.celery.control.ping(timeout=PING_TIMEOUT, limit=1):
                raise WorkersUnavailable("No worker answers. Start one with `docferry worker`.")

    def check_redis(self) -> None:
        with self._translating_errors():
            self._redis.ping()

    def send(self, ticket: str, batch: Batch) -> None:
        """The batch expires in Redis when the job gives up on it, so no worker starts it late and no path lingers."""
        with self._translating_errors():
            self._redis.set(f"{self._prefix}batch:{ticket}", batch.model_dump_json(), ex=int(workers.BATCH_TIMEOUT))
            if batch.stage == "fill":
                self.celery.send_task(TASK, [ticket])
            else:
                self._redis.rpush(self._prefix + EMBEDDING_TICKETS, ticket)

    def next_embedding_ticket(self) -> str | None:
        """Wait a few seconds for one."""
        with self._translating_errors():
            found = cast(
                "tuple[bytes, bytes] | None", self._redis.blpop([self._prefix + EMBEDDING_TICKETS], TIMEOUT // 2)
            )
        return found[1].decode() if found else None

    def claim(self, ticket: str) -> Batch | None:
        """Take the batch for this ticket, unless it has expired or another worker has it."""
        key = f"{self._prefix}batch:{ticket}"
        with self._translating_errors(), self._redis.pipeline() as at_once:
            at_once.get(key)
            at_once.delete(key)
            batch, _ = at_once.execute()
        return Batch.model_validate_json(batch) if batch else None

    def report(self, ticket: str, status: BatchStatus) -> None:
        with self._translating_errors():
            self._redis.set(self._prefix + ticket, status.model_dump_json(), ex=STATUS_TTL)

    def statuses(self, tickets: Sequence[str]) -> list[BatchStatus | None]:
        with self._translating_errors():
            stored = self._redis.mget([self._prefix + ticket for ticket in tickets])
        return [BatchStatus.model_validate_json(status) if status else None for status in stored]

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, KombuError, OSError) as error:
            raise WorkersUnavailable(f"Cannot use Redis ({root_cause(error)}). Check `workers.redis`.") from error
