"""The base class of the local services."""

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
    """A Java server that docferry installs, configures and runs in the background."""

    key: str
    """The section of the configuration that it stands in for."""
    title: str

    def __init__(self, home: Home) -> None:
        self.home = home
        self.daemon = Daemon(self.title, home.path / self.key)

    @property
    def run_dir(self) -> Path:
        """The folder for its configuration and temporary files, which is made anew at each start."""
        return self.home.services / f"{self.key}-run"

    @abstractmethod
    def prepare(self, java: Path, run_dir: Path, port: int, account: Account) -> list[str]:
        """Install what is missing, write the configuration into `run_dir`, and return Java's arguments."""

    @abstractmethod
    def is_ready(self, url: str) -> bool: ...

    def is_usable(self) -> bool:
        """Whether it is running and needs no restart."""
        return self.daemon.url is not None

    def environment(self) -> dict[str, str]:
        return {}

    def start(self, java: Path, account: Account) -> None:
        self.daemon.stop()
        run_dir = self.run_dir
        shutil.rmtree(run_dir, ignore_errors=True)
        (run_dir / "tmp").mkdir(parents=True)
        port = self.daemon.choose_port()
        arguments = self.prepare(java, run_dir, port, account)
        account.take_ownership(run_dir)
        self.daemon.start([java, *java_options(run_dir), *arguments], port, run_dir, account, **self.environment())


def java_options(run_dir: Path) -> list[str]:
    return [
        f"-Djava.io.tmpdir={run_dir / 'tmp'}",
        f"-Duser.home={run_dir}",
        "-Djava.awt.headless=true",
        "-Djava.net.preferIPv4Stack=true",
        "-Dfile.encoding=UTF-8",
    ]


def responds(url: str, auth: tuple[str, str] | None = None) -> bool:
    """Whether a GET of this address succeeds."""
    with requests.Session() as session:
        session.trust_env = False  # A proxy must not see what is meant for this machine.
        try:
            return session.get(url, auth=auth, timeout=5).ok
        except requests.RequestException:
            return False
