"""Sites to crawl: a folder behind the real nginx, and a scripted one for what nginx cannot be made to do."""

import hashlib
import itertools
import os
from contextlib import ExitStack
from html import escape
from urllib.parse import quote

from docferry.local.daemon import free_port
from tests.support.server import Proxy, Reply, Server
from tests.support.services.programs import open_folder, require, running
from tests.support.sources.local_folder import LocalFolder

NGINX_CONF = """
daemon off; master_process off; pid {home}/pid; error_log {home}/log;
events {{}}
http {{
    access_log off;
    client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
    uwsgi_temp_path {home}; scgi_temp_path {home};
    types {{ text/html html; text/css css; image/svg+xml svg; }}
    server {{ listen 127.0.0.1:{port}; root {root}; absolute_redirect off; }}
}}
"""
HTML = {"Content-Type": "text/html; charset=utf-8"}


class Nginx(Proxy):
    """Serves a folder, behind a proxy that counts requests and can make them fail."""

    def __init__(self, root):
        nginx, port, self._cleanup = require("nginx", "nginx"), free_port(), ExitStack()
        home = self._cleanup.enter_context(open_folder())
        (home / "conf").write_text(NGINX_CONF.format(home=home, port=port, root=root))
        self._cleanup.enter_context(running([nginx, "-e", home / "log", "-c", home / "conf"], ("127.0.0.1", port)))
        super().__init__(f"http://127.0.0.1:{port}")

    def close(self):
        super().close()
        self._cleanup.close()


class WebFolder(Nginx):
    """A site that a test changes by path. A sitemap always lists its files."""

    def __init__(self, root):
        self._folder, self._times = LocalFolder(root), itertools.count(1_700_000_000)
        self.mkdir, self.move, self.delete = self._folder.mkdir, self._folder.move, self._folder.delete
        super().__init__(root)

    def settings(self):
        return {"type": "web", "sitemaps": [f"{self.url}/sitemap.xml"], "readers": ["anyone"]}

    def write(self, path, data):
        """nginx makes an ETag of the size and the second, so each write gets a second of its own."""
        self._folder.write(path, data)
        os.utime(self._folder.find(path), (moment := next(self._times), moment))

    def answer(self, request):
        if request.path != "/sitemap.xml":
            return super().answer(request)
        root = self._folder.root
        urls = (f"{self.url}/{quote(str(path.relative_to(root)))}" for path in root.rglob("*") if path.is_file())
        return Reply(200, sitemap(urls))

    def is_listing(self, request):
        return request.path in ("/sitemap.xml", "/robots.txt")

    def is_download(self, request):
        return not self.is_listing(request)


class ScriptedSite(Server):
    """`pages` maps a path and query to HTML, a `Reply` or a function of the request. `other` answers the rest."""

    def __init__(self):
        super().__init__()
        self.pages, self.other, self.downloads = {}, Reply(404), []

    def settings(self):
        return {"type": "web", "start_urls": [f"{self.url}/"], "readers": ["anyone"]}

    def answer(self, request):
        found = self.pages.get(request.target, Reply(404) if request.path == "/robots.txt" else self.other)
        if isinstance(found := found(request) if callable(found) else found, str):
            etag = f'"{hashlib.sha256(found.encode()).hexdigest()[:8]}"'
            is_unchanged = request.headers["If-None-Match"] == etag
            found = Reply(304) if is_unchanged else Reply(200, found.encode(), HTML | {"ETag": etag})
        self.downloads += [request.target] * (found.status == 200 and request.path != "/robots.txt")
        return found

    def asked(self):
        return [request.target for request in self.requests]


def page(text, *links, head=""):
    anchors = "".join(f'<a href="{escape(link)}"></a>' for link in links)
    return f"<html><head>{head}</head><body><p>{text}</p>{anchors}</body></html>"


def redirect(to, status=302):
    return Reply(status, headers={"Location": to})


def sitemap(urls, kind="url"):
    entries = "".join(f"<{kind}><loc>{escape(url)}</loc></{kind}>" for url in urls)
    root = "urlset" if kind == "url" else "sitemapindex"
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()
    )
