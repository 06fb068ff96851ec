"""Starts and stops the local services."""

from collections.abc import Collection
from pathlib import Path

import structlog

from docferry.local.account import Account
from docferry.local.home import Home, home_path
from docferry.local.java import find_java
from docferry.local.search_node import SearchNode
from docferry.local.tika_server import TikaServer

log = structlog.get_logger()


class LocalServices:
    """The local search node and Tika server of one home folder."""

    def __init__(self, path: Path | None = None) -> None:
        self.home = Home(path or home_path())
        self.node = SearchNode(self.home)
        self._services = (self.node, TikaServer(self.home))

    def up(self, keys: Collection[str]) -> dict[str, str]:
        """Install and start the services with these keys, unless they are running, and return their addresses."""
        if not (wanted := [service for service in self._services if service.key in keys]):
            return {}
        with self.home.locked():
            if stopped := [service for service in wanted if not service.is_usable()]:
                account = Account.for_services()
                self.home.make_reachable(account)
                java = find_java(self.home.services / "programs", account)
                for service in stopped:
                    service.start(java, account)
                    log.info(f"Starting the local {service.title}", url=service.daemon.url)
        return {service.key: service.daemon.wait_until(service.is_ready) for service in wanted}

    def down(self) -> None:
        """Stop every service."""
        if self.home.path.exists():
            with self.home.locked():
                for service in self._services:
                    service.daemon.stop()
                if self.home.is_supervised():
                    log.warning("`docferry serve` is running, and will start the services again. Stop it first")

    def addresses(self) -> dict[str, str | None]:
        """Each service's address by its key, or None if it is not running."""
        return {service.key: service.daemon.url for service in self._services}
