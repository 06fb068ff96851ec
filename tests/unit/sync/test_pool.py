import threading

import pytest

from sync.fill.pool import ByteSemaphore, WorkerPool


def test_workers_do_not_run_ahead_of_a_slow_consumer():
    started, taken = [], 0
    pool = WorkerPool(iter(range(1, 1001)), lambda task: started.append(task) or task, lambda _: 10, batch_size=100)

    for batch in pool.batches(threads=4):
        taken += len(batch)
        assert len(batch) <= 10
        assert len(started) <= taken + 10 + 4
    assert taken == 1000


def test_finished_work_is_delivered_before_an_error():
    delivered = []
    pool = WorkerPool(iter([1, 2, 0, 4]), lambda task: 2 // task, lambda _: 1, batch_size=100)

    with pytest.raises(ZeroDivisionError):
        any(map(delivered.extend, pool.batches(threads=1)))
    assert delivered == [2, 1]


def test_a_reservation_waits_for_room_and_an_oversized_one_is_granted_alone():
    semaphore, is_waiting, granted = ByteSemaphore(10), threading.Event(), threading.Event()
    wait = semaphore._released.wait
    semaphore._released.wait = lambda timeout: is_waiting.set() or wait(timeout)

    def reserve():
        with semaphore.reserve(50):
            granted.set()

    with semaphore.reserve(6):
        threading.Thread(target=reserve).start()
        assert is_waiting.wait(30)
        assert not granted.is_set()
    assert granted.wait(30)
