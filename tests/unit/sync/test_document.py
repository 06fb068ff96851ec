from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from connectors.items import Barrier
from pipelines.extract.content import Content
from pipelines.extract.private_keys import IS_A_KEY
from sync.model.document import Document, ExtractionResult
from sync.model.placement import EffectiveAcl, Placer
from sync.model.retries import schedule_retry
from tests.support.items import ANN, BOB, file, read, renamed, shared_with

ITEM = file("a", access=shared_with(ANN))
BEFORE = read(ITEM, "old text")


def reconciled(before=BEFORE, name="a", **changes):
    item = renamed(ITEM, name, **changes)
    return Document.reconciled(item, Placer().place(item), before)


def state(document):
    """Whether it waits to be read, the text that it has meanwhile, and who finds it."""
    return document.pending, document.result and document.result.content.body, set(document.audience.readers)


def test_a_new_file_is_pending_and_a_folder_never_is():
    assert state(reconciled(before=None)) == (True, None, {ANN})
    assert not reconciled(before=None, is_folder=True).pending


def test_a_rename_or_a_share_keeps_the_text():
    assert state(reconciled(name="b", access=shared_with(ANN, BOB))) == (False, "old text", {ANN, BOB})


def test_an_edited_file_keeps_its_old_text_until_the_new_arrives():
    assert state(reconciled(version="2")) == (True, "old text", {ANN})


def test_an_edited_file_that_gains_a_reader_loses_its_old_text_at_once():
    assert state(reconciled(version="2", access=shared_with(ANN, BOB))) == (True, None, {ANN, BOB})
    assert state(reconciled(reconciled(version="2"), version="2", access=shared_with(BOB))) == (True, None, {BOB})


def test_a_file_with_a_new_stamp_and_a_new_reader_is_hidden_from_them_until_it_is_checked():
    waiting = reconciled(stamp="2", access=shared_with(ANN, BOB))

    assert state(waiting) == (True, "old text", {ANN})
    assert state(replace(waiting, pending=False)) == (False, "old text", {ANN, BOB})


def test_a_file_that_waits_to_be_checked_stays_hidden_from_its_new_reader_through_the_next_job():
    changes = {"stamp": "2", "access": shared_with(ANN, BOB)}

    assert state(reconciled(reconciled(**changes), name="b", **changes)) == (True, "old text", {ANN})


def test_an_edit_forgets_the_failures_of_the_earlier_bytes():
    failed = replace(BEFORE, result=schedule_retry(Content("failed", "No."), 2, lasting=False))

    result = reconciled(failed, version="2").result

    assert (result.attempts, result.retry_at) == (0, None)


def test_a_private_key_is_for_nobody_and_is_read_again_once_a_rule_allows_it():
    key = replace(BEFORE, result=ExtractionResult(IS_A_KEY))

    assert state(reconciled(key)) == (False, None, set())
    assert Document.reconciled(ITEM, key.place.model_copy(update={"may_be_a_key": True}), key).pending


def test_a_file_that_can_no_longer_be_fetched_loses_its_text_and_is_read_again_once_it_can():
    closed = reconciled(barrier=Barrier("restricted", "Downloads are off."))

    assert (state(closed), closed.result.content.status) == ((False, None, {ANN}), "restricted")
    assert state(reconciled(closed)) == (True, None, {ANN})


def test_text_that_a_processor_took_out_of_the_body_is_read_again():
    assert reconciled(read(ITEM, None), name="b").pending


@pytest.mark.parametrize("hidden", [{"held_at": datetime(2026, 7, 31, tzinfo=UTC)}, {"withdrawn": True}])
def test_a_held_or_withdrawn_file_is_for_nobody(hidden):
    assert state(replace(BEFORE, place=BEFORE.place.model_copy(update=hidden))) == (False, "old text", set())


def test_a_file_that_is_due_again_keeps_its_text_but_cannot_reuse_it():
    due = BEFORE.due_again()

    assert (state(due), due.result.key) == ((True, "old text", {ANN}), None)


def acl(*readers, denied=()):
    return EffectiveAcl(readers=readers, denied=denied)


@pytest.mark.parametrize(
    ("one", "other", "exceeds"),
    [
        (acl(ANN), acl(ANN, BOB), False),
        (acl(ANN, BOB), acl(ANN), True),
        (acl("anyone"), acl("anyone", denied=[BOB]), True),
        (acl(), acl(denied=[BOB]), False),
    ],
)
def test_an_audience_exceeds_another_by_a_further_reader_or_a_lifted_denial(one, other, exceeds):
    assert one.exceeds(other) == exceeds


def test_two_audiences_have_in_common_their_shared_readers_less_anyone_denied():
    assert acl(ANN, BOB).within(acl(BOB, denied=["uid:1"])) == acl(BOB, denied=["uid:1"])
    assert acl("anyone").within(acl(ANN)) == acl(ANN).within(acl("anyone")) == acl(ANN)


@pytest.mark.parametrize(
    ("attempts", "lasting", "hours"), [(0, False, 0), (2, False, 1), (3, False, 24), (0, True, 24), (99, False, 720)]
)
def test_retries_come_less_and_less_often(attempts, lasting, hours):
    earliest = datetime.now(UTC) + timedelta(hours=hours)

    result = schedule_retry(Content("failed", "No."), attempts, lasting=lasting)

    assert earliest <= result.retry_at <= datetime.now(UTC) + timedelta(hours=hours)
    assert result.attempts == attempts + 1
