"""Where local services keep their programs, data and password."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import structlog
from filelock import FileLock
from platformdirs import user_data_path

from docferry.errors import ServiceError
from docferry.local.account import Account

log = structlog.get_logger()

ROOT_HOME = Path("/var/lib/docferry")  # The services' account could not enter a folder under /root.


def home_path() -> Path:
    """The folder that DOCFERRY_HOME names, or else this user's default."""
    if chosen := os.environ.get("DOCFERRY_HOME"):
        return Path(chosen).expanduser().absolute()
    return ROOT_HOME if os.geteuid() == 0 else user_data_path("docferry")


class Home:
    """The folder that holds the local services' programs, data, logs and password."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.password_file = path / "password"

    @property
    def services(self) -> Path:
        """The folder with everything that the services themselves read and write."""
        return (self.path / "services").resolve()

    @property
    def snapshots(self) -> Path:
        """The one folder in which the node may keep snapshots."""
        return self.services / "snapshots"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the folder against other processes. What is created meanwhile is readable by the services' account."""
        umask = os.umask(0o022)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not any(self.path.iterdir()):
                self.path.chmod(0o711)
            with FileLock(self.path / "lock", mode=0o600):
                yield
        except OSError as error:
            raise ServiceError(
                f"Cannot use {error.filename or self.path} for local services ({error.strerror}). "
                "Set DOCFERRY_HOME to a folder of your own with 1 GB free."
            ) from error
        finally:
            os.umask(umask)

    @contextmanager
    def supervised(self) -> Iterator[None]:
        """Show other processes that this one restarts the services. Several may hold the lock, and a kill frees it."""
        with (self.path / "serve.lock").open("a") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_SH)
            yield

    def is_supervised(self) -> bool:
        """Whether a running `docferry serve` would restart the services."""
        with suppress(FileNotFoundError), (self.path / "serve.lock").open() as lock_file:
            try:
                fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def make_reachable(self, account: Account) -> None:
        """Create `services` where the account can reach it.

        If the account cannot enter the home, `services` becomes a link to elsewhere. That spares opening up the folders
        above the home.
        """
        link = self.path / "services"
        if not os.path.lexists(link) and not account.can_enter(self.path):
            ROOT_HOME.mkdir(parents=True, exist_ok=True)
            link.symlink_to(tempfile.mkdtemp(prefix="services-", dir=ROOT_HOME))
            log.warning(
                "The services' user cannot enter DOCFERRY_HOME, so their files go to another folder",
                to=str(self.services),
            )
        self.services.mkdir(parents=True, exist_ok=True)
        self.services.chmod(0o711)

    def new_password(self) -> None:
        with open(self.password_file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(secrets.token_urlsafe(32))

    def password(self) -> str | None:
        try:
            return self.password_file.read_text().strip() or None
        except FileNotFoundError:
            return None
