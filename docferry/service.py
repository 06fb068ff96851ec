"""The running service: its web application and its scheduler, both made anew when the configuration changes."""

import secrets
import threading
import time
from collections.abc import Iterable
from pathlib import Path

import structlog
from pydantic import SecretStr

from docferry.config import Config
from docferry.config.secrets import write_private
from docferry.config.watcher import ConfigWatcher
from docferry.errors import ServiceError, UsageError
from docferry.local.home import Home, home_path
from docferry.local.manager import LocalServices
from docferry.local.supervisor import Supervisor
from docferry.scheduler import Scheduler
from docferry.web.application import create_app
from docferry.web.custom_api.calls import MAX_REQUEST_SIZE
from docferry.web.listener import Listener
from docferry.wiring import Sources, local_services_of
from sync.errors import JOB_ERRORS
from sync.store import lease

log = structlog.get_logger()

# Together well within the 10 seconds that Docker allows before it kills.
JOB_STOP_TIMEOUT = 4.0
LEASE_ABANDON_TIMEOUT = 2.0


class Service:
    def __init__(self, config_file: Path) -> None:
        self._watcher = ConfigWatcher(config_file)
        self._listener = Listener()
        self._scheduler: Scheduler | None = None
        self._supervisor: Supervisor | None = None
        self._sources: Sources | None = None
        self._config: Config | None = None
        self._switching = threading.Lock()

    def run(self) -> None:
        """Serve until the calling thread is interrupted. A bad configuration raises only if it is the first."""
        self._watcher.load(self._switch_to)
        while True:
            self._watcher.wait_for_change()
            self._reload()

    def stop_jobs(self) -> None:
        """Stop the jobs. Any that do not stop in time lose their leases, and so write no more."""
        if self._supervisor:
            self._supervisor.stop()
        if self._scheduler:
            self._scheduler.stop()
            _wait_for(self._scheduler.threads, JOB_STOP_TIMEOUT)
        _wait_for(lease.abandon_all(), LEASE_ABANDON_TIMEOUT)
        if self._sources:
            self._sources.close()

    def _reload(self) -> None:
        known_problem = self._watcher.problem
        try:
            with self._switching:
                self._watcher.load(self._switch_to)
        except Exception as error:
            if self._watcher.problem != known_problem:
                report = log.error if isinstance(error, (UsageError, ServiceError, *JOB_ERRORS)) else log.exception
                report("The changed configuration cannot be used, so the last good one stays", cause=str(error))
        else:
            log.info("Reloaded the configuration")

    def _reconnect(self) -> None:
        """Go on with the same configuration, and the local services' new addresses."""
        with self._switching:
            if self._config:
                self._switch_to(self._config)

    def _switch_to(self, config: Config) -> None:
        """Start using a configuration. All that can fail comes before anything that is running is touched."""
        sources = Sources(config, list(config.sources))
        if self._config and self._config.elasticsearch != config.elasticsearch:
            sources.catalog()  # Raises if the new address or credentials do not work.
        scheduler = Scheduler(sources, self._watcher)
        supervisor = Supervisor(
            LocalServices(), local_services_of(config), on_restart=scheduler.sync_all, on_move=self._reconnect
        )
        token = _secret(config.serve.token, "serve.token")
        if not config.serve.token:
            log.info("The operator's token is in a file", path=str(home_path() / "serve.token"))
        app = create_app(sources, token, _secret(config.serve.session_secret, "session.secret"), scheduler.is_alive)
        app.context_processor(lambda: {"config_problem": self._watcher.problem})
        largest_file = max((config.sources[name].extraction.max_file_size for name in config.custom), default=0)
        self._listener.serve(app, config.serve, largest_file + 2 * MAX_REQUEST_SIZE)
        self.stop_jobs()
        self._scheduler, self._supervisor, self._sources, self._config = scheduler, supervisor, sources, config
        scheduler.start()
        supervisor.start()


def _secret(configured: SecretStr | None, file_name: str) -> str:
    """Return the configured secret, or else one that is generated once and kept in a private file."""
    if configured:
        return configured.get_secret_value()
    home = Home(home_path())
    with home.locked():
        path = home.path / file_name
        if not (path.exists() and path.read_text().strip()):
            write_private(path, secrets.token_urlsafe(32))
        return path.read_text().strip()


def _wait_for(threads: Iterable[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in filter(threading.Thread.is_alive, threads):
        thread.join(max(deadline - time.monotonic(), 0))
