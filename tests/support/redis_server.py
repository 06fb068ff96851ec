import subprocess
from contextlib import contextmanager

from docferry.services.daemon import free_port


@contextmanager
def redis_server():
    """A real one, on loopback and with a password. Gives its address."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", "hunter2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            yield f"redis://:hunter2@127.0.0.1:{port}"
        finally:
            server.kill()
