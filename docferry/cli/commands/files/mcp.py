"""`docferry mcp`: serves one assistant over standard input and output."""

import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

from docferry.app.search import SearchService
from docferry.app.users import User
from docferry.cli.terminal import err
from docferry.config import Config
from docferry.config.watcher import ConfigWatcher
from docferry.extras import require_extra
from docferry.semantic import embedder_of
from docferry.wiring import open_catalog


class _CurrentService:
    """An assistant keeps its server for days, in which `identities` and `sources` can change.

    While the changed configuration has a mistake, calls fail, since the change may have been meant to shut someone out.
    """

    def __init__(self, config_file: Path) -> None:
        self._watcher, self._lock = ConfigWatcher(config_file), threading.Lock()
        self._watcher.load(self._use)

    def __call__(self) -> SearchService:
        with self._lock:
            if self._watcher.has_changed() or self._watcher.problem:
                self._watcher.load(self._use)
            return self._service

    def _use(self, config: Config) -> None:
        embedder_of(config)  # It raises if the extra is missing.
        self.base_url = config.serve.base_url
        self._service = SearchService(config, lambda: open_catalog(config, is_interactive=True))


def run(config_file: Path, email: str) -> None:
    require_extra("mcp", "`docferry mcp`")
    from docferry.mcp.server import mcp_server

    user, service = replace(User.parse(email), channel="mcp"), _CurrentService(config_file)
    if sys.stdin.isatty():
        err.print("Waiting for an assistant on standard input. It is meant to start this command itself.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The SDK would wait for the next line of input.
    mcp_server(service, user, lambda: service.base_url).run("stdio")
