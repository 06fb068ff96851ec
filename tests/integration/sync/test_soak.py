"""Rounds of random changes, each with a job that meets a fault or is killed, and then one that must put all right."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

import psutil
import pytest
import time_machine

from connectors.deadlines import MAX_LAG
from docferry.local.account import Account
from docferry.local.java import find_java
from docferry.local.tika_server import TikaServer
from sync.store.history import history
from tests.support.machines import (
    PEOPLE,
    SOME_NAMES,
    SOME_TEXTS,
    DelegatedMachine,
    DriveMachine,
    DropboxMachine,
    FolderMachine,
    MicrosoftMachine,
    S3Machine,
    SmbMachine,
    WebMachine,
)
from tests.support.server import Reply, Server, cut_short, garbled, hang_up, trickle
from tests.support.services.programs import find

ROUNDS = int(os.environ.get("DOCFERRY_SOAK_ROUNDS", 16))
SEED = int(os.environ.get("DOCFERRY_SOAK_SEED", 1))
COMMANDS = [
    *["sync --allow-deletes"] * 5,
    "sync --allow-deletes --full",
    "rebuild files",
    "rebuild files --extract",
    "rollback files",
]
KINDS = [DropboxMachine, DriveMachine, DelegatedMachine, MicrosoftMachine, S3Machine]
KINDS += [FolderMachine] * hasattr(os, "setxattr") + [WebMachine] * bool(find("nginx"))
KINDS += [SmbMachine] * bool(find("smbd") and os.geteuid() == 0)


class OwnTika(TikaServer):
    key = f"tika-to-kill-{SEED}"  # So that several seeds can run side by side.


@pytest.fixture
def services(services, monkeypatch):
    """With a Tika that no other test is using."""
    tika, account = OwnTika(services.home), Account.for_services()
    with services.home.locked():
        tika.start(find_java(services.home.services / "programs", account), account)
    try:
        addresses = services.addresses() | {"tika": tika.daemon.wait_until(tika.is_ready)}
        monkeypatch.setattr(services, "addresses", lambda: addresses)
        yield services
    finally:
        tika.daemon.stop()


def lose_the_answer(request, answer):
    answer()
    raise ConnectionAbortedError


FAULTS = [Reply(503), Reply(500), Reply(429), hang_up, cut_short, lose_the_answer, trickle]
VALID_BUT_WRONG = [Reply(200, {}), garbled]


def change(machine, chance, round_number):
    def pick():
        return chance.randrange(100)

    changes = [
        lambda: machine.make_or_edit(pick(), chance.choice(SOME_NAMES), chance.choice([None, *SOME_TEXTS])),
        lambda: machine.move(pick(), pick(), chance.choice(SOME_NAMES)),
        lambda: machine.share_or_unshare(pick(), chance.choice(sorted(PEOPLE)), chance.random() < 0.6),
        lambda: machine.delete(pick()),
    ]
    for make in chance.choices(changes, weights=[4, 3, 3, 1], k=chance.randint(1, 8)):
        make()
    # New words, so that every round has something to download and extract.
    for name in ("x", "y"):
        machine.make_or_edit(pick(), name, f"round{round_number}{name}")


def is_write(request):
    return request.path.endswith("/_bulk") or (request.method == "PUT" and ".state/" in request.path)


def break_a_service(machine, chance):
    """From some request on, for a moment or for good."""
    rig = machine.rig
    victims = [(rig.cluster, is_write, 6), (rig.cluster, "/_search", 6), (rig.tika, "", 2)]
    if isinstance(machine.source, Server):
        victims += [(machine.source, machine.source.is_listing, 3), (machine.source, machine.source.is_download, 2)]
    server, requests, usual_count = chance.choice(victims)
    # No crawler can tell a site's valid answer with other bytes from a page that has been edited.
    is_a_site = isinstance(machine, WebMachine) and server is machine.source
    fault = chance.choice(FAULTS if is_a_site else [*FAULTS, *VALID_BUT_WRONG])
    server.fail(requests, fault, after=chance.randrange(usual_count), times=chance.choice([1, 3, float("inf")]))
    with pytest.MonkeyPatch.context() as impatient:
        impatient.setattr("connectors.deadlines.MAX_LAG", 0.2 if fault is trickle else MAX_LAG)
        report = rig.try_sync(full=chance.random() < 0.2, allow_deletes=True, is_from_service=chance.random() < 0.5)
    return "fault, survived" if report.completed else "fault"


def jump_the_clock(machine, chance):
    """For one job, which may meet a fault as well, and so leave leases and retries at the wrong time."""
    with time_machine.travel(datetime.now(UTC) + timedelta(days=chance.choice([-2, 2]))):
        if chance.random() < 0.5:
            break_a_service(machine, chance)
        else:
            machine.rig.sync()
    return "clock jump"


def kill_the_job(machine, chance):
    """With SIGKILL, just before or just after one of its writes."""

    def kill(request, answer):
        reply = answer() if write_lands else Reply(500)
        job.kill()
        return reply

    write_lands, rig = chance.random() < 0.5, machine.rig
    command = chance.choice(COMMANDS).split()
    rig.cluster.fail(is_write, kill, after=chance.randrange(7), times=1)
    job = subprocess.Popen(
        [sys.executable, "-m", "docferry", *command, "-c", rig.config_file], stdout=subprocess.DEVNULL
    )
    return f"{command[0]} killed" if job.wait() == -9 else "not reached"


def kill_tika(machine, services):
    """The real server, in mid-request. Its parent starts it again."""

    def kill(request, answer):
        parent = psutil.Process(json.loads((services.home.path / f"{OwnTika.key}.json").read_text())["pid"])
        for child in parent.children():
            with suppress(psutil.NoSuchProcess):
                child.kill()
        raise ConnectionAbortedError

    machine.rig.tika.fail("", kill, times=1)
    machine.rig.sync()
    return "Tika killed"


def settled_texts(rig):
    return {path: file.get("body") for path, file in rig.files().items() if "key" in file["extraction"]}


def test_soak(services, monkeypatch, through_tika):
    chance, outcomes = random.Random(SEED), Counter()
    with ExitStack() as cleanup:
        machines = [kind(services, proxies=["cluster", "tika"]) for kind in KINDS]
        for machine in machines:
            cleanup.push(machine.cleanup)
            machine.start(has_rules=chance.random() < 0.5)

        for round_number in range(ROUNDS):
            rig = (machine := machines[round_number % len(machines)]).rig
            before, machine.written = set(machine.model.items()), set()
            change(machine, chance, round_number)
            # A file that is saved with the text it had is a new version, whose old text goes if it gains readers.
            saved_again = {text for _, text in before & machine.written}
            if round_number % 25 == 5:
                with monkeypatch.context() as patient:
                    patient.setattr("pipelines.extract.tika.pool.RESTART_TIMEOUT", 120)
                    outcomes[kill_tika(machine, services)] += 1
            else:
                outcomes[chance.choice([*[break_a_service, kill_the_job] * 3, jump_the_clock])(machine, chance)] += 1
            for server in (rig.cluster, rig.tika, machine.source):
                getattr(server, "heal", lambda: None)()
            stored = {text for path, text in settled_texts(rig).items() if text and text == machine.model.get(path)}
            if changes_again := chance.random() < 0.5:
                change(machine, chance, f"{round_number}again")
            rig.tika.requests.clear()

            rig.sync()

            machine.compare()
            assert 0 <= history(rig.source().state, "files").age() < 3600
            assert set(rig.statuses().values()) <= {"ok"}
            assert changes_again or not (stored - saved_again) & {
                request.body.decode() for request in rig.tika.requests
            }

    print(f"\n{ROUNDS} rounds with seed {SEED}: {dict(outcomes)}")
    assert outcomes["sync killed"]
    assert outcomes["fault"]
