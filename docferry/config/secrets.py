"""The secrets that `docferry auth` keeps beside a configuration."""

import os
import tempfile
from pathlib import Path

from docferry.errors import UsageError


def secrets_folder(config_file: Path) -> Path:
    return config_file.absolute().with_name(f"{config_file.stem}.secrets")


def write_private(path: Path, secret: str) -> None:
    """Write a secret atomically, readable only by this user, even if it replaces a file that others could read."""
    try:
        path.parent.mkdir(0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
            file.write(f"{secret}\n")
        os.replace(file.name, path)
    except OSError as error:
        raise UsageError(f"Cannot write {path} ({error.strerror}).") from error
