import threading

import pytest

from connectors import SourceError
from connectors.toolkit.threads import map_in_threads


def test_results_keep_their_order_though_a_later_call_ends_first():
    second_has_run = threading.Event()

    def call(number):
        if number == 1:
            assert second_has_run.wait(30)
        second_has_run.set()
        return number * 10

    assert map_in_threads(call, [1, 2]) == [10, 20]


def test_an_error_reaches_the_caller():
    def call(number):
        raise SourceError(f"call {number}")

    with pytest.raises(SourceError, match="call 1"):
        map_in_threads(call, [1, 2])
