"""Python packages whose needs clash with ours, each installed in a folder of its own for a subprocess."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

PACKAGES = Path(__file__).parents[3] / ".cache/packages"


def environment_with(*requirements):
    folder = PACKAGES / "+".join([sys.implementation.cache_tag, *requirements])
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (done := folder / "done").exists():
            subprocess.run(
                [sys.executable, "-m", "pip", "install", "-q", "-U", "-t", folder, *requirements], check=True
            )
            done.touch()
    return os.environ | {"PYTHONPATH": str(folder)}
