"""Names whoever runs a command, for the records that say who did what."""

import getpass
import os
import socket
from contextlib import suppress


def operator_name() -> str:
    account = f"uid {os.getuid()}"
    with suppress(KeyError, OSError):  # A container's user may have no name.
        account = os.environ.get("SUDO_USER") or getpass.getuser()
    return f"{account} on {socket.gethostname()}"
