"""The service's HTTP routes."""

import hmac
from collections.abc import Callable

from flask import Flask, Response, jsonify, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.registry import Collector


def create_app(token: str, metrics: Collector, is_alive: Callable[[], bool]) -> Flask:
    app = Flask("docferry", static_folder=None)
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)

    @app.get("/healthz")
    def healthz() -> tuple[Response, int]:
        """Of the process alone: restarting it mends no source and no cluster."""
        return jsonify(service="docferry", ok=is_alive()), 200 if is_alive() else 503

    @app.get("/metrics")
    def scrape() -> Response:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            return Response("Send serve.token as a bearer token.\n", 401, {"WWW-Authenticate": "Bearer"}, "text/plain")
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)

    return app
