import subprocess
from contextlib import contextmanager

from docferry.local.daemon import free_port


@contextmanager
def redis_server(certificate=None):
    """A real one, on loopback and with a password. Gives its address."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--save", "", "--requirepass", "hunter/2"]
    if certificate:
        command += ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
        command += ["--tls-cert-file", certificate, "--tls-key-file", certificate]
    else:
        command += ["--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            yield f"{'rediss' if certificate else 'redis'}://:hunter%2F2@127.0.0.1:{port}"
        finally:
            server.kill()
