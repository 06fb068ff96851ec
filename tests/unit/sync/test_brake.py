"""Which deletions the brake holds."""

import pytest

from sync.reconcile.brake import DeletionStats, reason_to_hold
from sync.settings import BrakeSettings


@pytest.mark.parametrize(
    ("indexed", "deleted", "added", "is_held"),
    [
        (1000, 200, 0, False),
        (1000, 201, 0, True),
        (1000, 201, 5000, True),
        (150, 100, 0, False),
        (150, 101, 0, True),
        (3, 3, 0, True),
        (3, 3, 1, False),
        (0, 0, 0, False),
    ],
)
def test_the_defaults_are_over_a_fifth_and_over_a_hundred_or_all(indexed, deleted, added, is_held):
    assert bool(reason_to_hold(DeletionStats(indexed, deleted, added), BrakeSettings())) == is_held
