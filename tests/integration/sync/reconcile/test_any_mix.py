"""Whatever happens between two jobs, one incremental job makes paths, text and readers equal to the source's."""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.acl import needs_acls
from tests.support.machines import (
    DelegatedMachine,
    DriveMachine,
    DropboxMachine,
    FolderMachine,
    MicrosoftMachine,
    S3Machine,
    SmbMachine,
    WatchedFolderMachine,
    WebMachine,
)

EXAMPLES = int(os.environ.get("DOCFERRY_EXAMPLES", 8))


@pytest.mark.parametrize(
    "machine",
    [
        pytest.param(FolderMachine, marks=needs_acls),
        pytest.param(WatchedFolderMachine, marks=needs_acls),
        DropboxMachine,
        DriveMachine,
        DelegatedMachine,
        MicrosoftMachine,
        SmbMachine,
        S3Machine,
        WebMachine,
    ],
)
def test_any_mix_of_changes(services, machine):
    quick = settings(
        max_examples=EXAMPLES,
        stateful_step_count=40,
        deadline=None,
        phases=[Phase.generate],
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(2026)(lambda: machine(services)), settings=quick)
