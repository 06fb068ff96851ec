"""HTTP to one Tika server, straight through urllib3: Requests takes as long as Tika does over a small file."""

import io
import os
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import unquote

import urllib3
from requests.utils import DEFAULT_CA_BUNDLE_PATH, get_environ_proxies, select_proxy

from pipelines.settings import LOOPBACK

CONNECT_TIMEOUT = 10
BLOCK = 1 << 16


@dataclass
class Reply:
    """As much of a response of Requests as the `tika` package uses."""

    status_code: int
    content: bytes


class Wire:
    def __init__(self, address: str) -> None:
        url = urllib3.util.parse_url(address)
        self.url = url._replace(auth=None).url.rstrip("/")
        self._login = urllib3.make_headers(basic_auth=url.auth and unquote(url.auth))
        authorities = os.environ.get("REQUESTS_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
        options: dict[str, Any] = {"maxsize": 32, "blocksize": BLOCK, "ca_certs": authorities}
        self._pool = urllib3.PoolManager(**options)
        # A proxy must not see what is meant for this machine.
        if url.host not in LOOPBACK and (named := select_proxy(self.url, get_environ_proxies(self.url))):
            proxy = urllib3.util.parse_url(named if "://" in named else f"http://{named}")
            login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
            self._pool = urllib3.ProxyManager(proxy.url, proxy_headers=login, **options)

    def put(
        self, url: str, data: IO[bytes] | bytes, headers: dict[str, str], timeout: float, into: IO[bytes] | None = None
    ) -> Reply:
        """With `into`, a good answer's body goes there."""
        file = io.BytesIO(data) if isinstance(data, bytes) else data
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        response = self._pool.urlopen(
            "PUT",
            url,
            body=file,
            headers={**self._login, **headers, "Content-Length": str(size)},
            timeout=urllib3.Timeout(connect=CONNECT_TIMEOUT, read=timeout),
            retries=False,
            redirect=False,
            preload_content=False,
        )
        if into and response.status == 200:
            into.writelines(response.stream(BLOCK))
        return Reply(response.status, response.read())
