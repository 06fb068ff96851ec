"""The routes by which a supervisor or a load balancer checks the service. They need no token."""

from collections.abc import Callable

from flask import Blueprint, jsonify
from flask.typing import ResponseReturnValue

from docferry.wiring import Sources


def routes(sources: Sources, is_alive: Callable[[], bool]) -> Blueprint:
    health = Blueprint("health", __name__)

    @health.get("/healthz")
    def healthz() -> ResponseReturnValue:
        """Report on this process alone, since restarting it would mend no source and no cluster."""
        return jsonify(service="docferry", ok=is_alive()), 200 if is_alive() else 503

    return health
