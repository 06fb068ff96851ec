"""`/readyz`."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from docferry.web.health import Readiness
from tests.support.rig import OPERATOR
from tests.support.server import Reply


@pytest.mark.proxy("cluster", "tika")
def test_it_is_ready_exactly_while_searches_work_and_says_no_more(rig, push, set_limit):
    set_limit("docferry.web.health.PROBE_INTERVAL", 0)
    rig.tika.fail("", Reply(503))
    client = rig.browser()

    def readiness():
        answer, search = client.get("/readyz"), client.get("/api/search?q=menu", headers=OPERATOR)
        assert answer.json == {"service": "docferry", "ok": search.status_code == 200}
        return answer.status_code

    assert readiness() == 200, "before any index exists"
    push({"title": "Menu"})
    assert readiness() == 200
    for fault in ("", "/_search"):
        rig.cluster.fail(fault, Reply(503))
        assert readiness() == 503
        rig.cluster.heal()
        assert readiness() == 200


def test_callers_share_one_probe_and_never_wait_for_it(set_limit, gate):
    set_limit("docferry.web.health.PROBE_INTERVAL", 3600)
    probes, begun = [], Event()
    readiness = Readiness(lambda: (probes.append(1), begun.set(), gate.wait()))

    with ThreadPoolExecutor() as pool:
        first = pool.submit(readiness.is_ready)
        begun.wait()
        meanwhile = readiness.is_ready()
        gate.set()

    assert (meanwhile, first.result(), readiness.is_ready(), probes) == (False, True, True, [1])
