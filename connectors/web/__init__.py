"""Web sites, such as an intranet, which are crawled from their start addresses and sitemaps."""

from connectors.web.connector import WebConnector
from connectors.web.settings import WebSettings

__all__ = ["WebConnector", "WebSettings"]
