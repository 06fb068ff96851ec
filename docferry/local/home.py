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

ROOTS_HOME = Path("/var/lib/docferry")  # Not under /root, which the services' account cannot enter.


def home_path() -> Path:
    if chosen := os.environ.get("DOCFERRY_HOME"):
        return Path(chosen).expanduser().absolute()
    return ROOTS_HOME if os.geteuid() == 0 else user_data_path("docferry")


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.password_file = path / "password"

    @property
    def services(self) -> Path:
        """All that the services themselves read and write."""
        return (self.path / "services").resolve()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold off other processes, and make what is created meanwhile readable by the services' account."""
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
        """Let other processes see that this one restarts the services. Several may, and the mark ends with a kill."""
        with (self.path / "serve.lock").open("a") as mark:
            fcntl.flock(mark, fcntl.LOCK_SH)
            yield

    def is_supervised(self) -> bool:
        with suppress(FileNotFoundError), (self.path / "serve.lock").open() as mark:
            try:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def make_reachable(self, account: Account) -> None:
        """Rather than open up the folders above a home that the account cannot enter, keep its files elsewhere."""
        link = self.path / "services"
        if not os.path.lexists(link) and not account.can_enter(self.path):
            ROOTS_HOME.mkdir(parents=True, exist_ok=True)
            link.symlink_to(tempfile.mkdtemp(prefix="services-", dir=ROOTS_HOME))
            log.warning(
                "The services' user cannot enter DOCFERRY_HOME, so their files go elsewhere", to=str(self.services)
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
