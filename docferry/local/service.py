"""What the local services have in common."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path

import requests

from docferry.local.account import Account
from docferry.local.daemon import Daemon
from docferry.local.home import Home

LOG_TO_CONSOLE = """
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{ISO8601} %p %c{1.} %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


class Service(ABC):
    key: str
    """The section of the configuration that it stands in for."""
    title: str

    def __init__(self, home: Home) -> None:
        self.home = home
        self.daemon = Daemon(self.title, home.path / self.key)

    @property
    def run(self) -> Path:
        return self.home.services / f"{self.key}-run"

    @abstractmethod
    def prepare(self, java: Path, run: Path, port: int, account: Account) -> list[str]:
        """Install what is missing, write the configuration into `run`, and return Java's arguments."""

    @abstractmethod
    def is_ready(self, url: str) -> bool: ...

    def is_usable(self) -> bool:
        return self.daemon.url is not None

    def environment(self) -> dict[str, str]:
        return {}

    def start(self, java: Path, account: Account) -> None:
        self.daemon.stop()
        run = self.run
        shutil.rmtree(run, ignore_errors=True)
        (run / "tmp").mkdir(parents=True)
        port = self.daemon.choose_port()
        arguments = self.prepare(java, run, port, account)
        account.hand_over(run)
        self.daemon.start([java, *java_options(run), *arguments], port, run, account, **self.environment())


def java_options(run: Path) -> list[str]:
    return [
        f"-Djava.io.tmpdir={run / 'tmp'}",
        f"-Duser.home={run}",
        "-Djava.awt.headless=true",
        "-Djava.net.preferIPv4Stack=true",
        "-Dfile.encoding=UTF-8",
    ]


def answers(url: str, auth: tuple[str, str] | None = None) -> bool:
    with requests.Session() as session:
        session.trust_env = False  # No proxy.
        try:
            return session.get(url, auth=auth, timeout=5).ok
        except requests.RequestException:
            return False
