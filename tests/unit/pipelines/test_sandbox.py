"""What a parser's process can do to its parent, by accident or because a file has taken it over."""

import os
import pickle
import signal
from functools import partial
from types import SimpleNamespace

import pytest

from pipelines.parsers import OutOfTime, Unreadable, replies, sandbox
from pipelines.parsers.replies import Kind
from tests.support import sandboxed_parsers as parsers

call = partial(sandbox.call, 60)


def framed(body, kind=Kind.RESULT):
    return replies.HEADER.pack(kind, len(body)) + body


class Touch:
    """Creates a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("wrap", [bytes, framed, partial(framed, kind=Kind.BYTES)])
def test_a_reply_runs_no_code_in_the_parent(tmp_path, wrap):
    with pytest.raises(Unreadable, match="crashes"):
        call(parsers.forge, wrap(pickle.dumps(Touch(tmp_path / "touched"))))

    assert not (tmp_path / "touched").exists()


BAD_REPLIES = {
    "unknown kind": framed(b"[1]", kind=99),
    "not JSON": framed(b"[1"),
    "not UTF-8": framed(b'["\xff"]'),
    "wrong type": framed(b'{"a": 1}'),
    "wrong type within": framed(b'["1"]'),
    "too deep": framed(b"[" * 100_000),
    "too long a number": framed(b"[" + b"9" * 4300 + b"]"),
    "too many bytes": replies.HEADER.pack(Kind.RESULT, replies.MAX_SIZE + 1),
    "too many values": framed(b"[" + b"0," * replies.MAX_TOKENS + b"0]"),
    "endless string": framed(b'"' + b'\\"' * replies.MAX_TOKENS),
    "unknown status": framed(b'["Fine.", "ok"]', Kind.UNREADABLE),
    "no reason": framed(b"null", Kind.OUT_OF_TIME),
}


@pytest.mark.parametrize("name", BAD_REPLIES)
def test_a_bad_reply_is_a_crash_and_its_process_is_ended(name):
    child = call(parsers.process_id)

    with pytest.raises(Unreadable, match="crashes"):
        call(parsers.forge, BAD_REPLIES[name])

    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@pytest.mark.parametrize(
    "address", ["https://a.invalid/a.jpg", "data:image/jpeg;base64," + "A" * 20_000], ids=["elsewhere", "too long"]
)
def test_a_thumbnail_can_only_be_a_small_picture(address):
    with pytest.raises(Unreadable, match="crashes"):
        call(parsers.thumbnail, address)


@pytest.mark.parametrize(
    ("start", "then"), [(b"", b""), (replies.HEADER.pack(Kind.RESULT, 10**6), b" ")], ids=["silent", "trickling"]
)
def test_the_parent_keeps_the_deadline_itself(monkeypatch, start, then):
    call(parsers.process_id)
    monkeypatch.setattr(sandbox, "REPLY_TIMEOUT", 0)

    with pytest.raises(OutOfTime):
        sandbox.call(0.1, parsers.stall, start, then)


def test_the_deadline_holds_for_a_request_that_is_not_read(monkeypatch):
    call(parsers.answer_and_stop_listening)
    monkeypatch.setattr(sandbox, "REPLY_TIMEOUT", 0)

    with pytest.raises(OutOfTime):
        sandbox.call(0.1, parsers.picture, bytes(10**7))


@pytest.mark.parametrize(("free", "error"), [(0, OSError), (10**12, Unreadable)])
def test_a_full_disk_stops_the_job_only_if_the_parent_sees_it_too(monkeypatch, free, error):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))

    with pytest.raises(error, match=r"space|room"):
        call(parsers.find_the_disk_full)


def test_text_and_bytes_arrive_unchanged():
    text = {"half \ud83d": ['\udc00\ud83d\ude00 \x00 "検索" \\ 😀', "," * 2 * replies.MAX_TOKENS]}

    assert call(parsers.properties, text) == text
    assert call(partial(parsers.picture, value=bytes(range(256)))) == bytes(range(256))
    assert not call(parsers.has_loaded, "pydantic")


@pytest.mark.parametrize("error", [Unreadable("Odd \ud800.", "unsupported"), OutOfTime("Slow.")])
def test_a_parsers_error_arrives_unchanged(error):
    with pytest.raises(Unreadable) as raised:
        call(parsers.fail, error)

    assert (raised.type, raised.value.args) == (type(error), error.args)


@pytest.mark.parametrize(
    ("seconds", "parser", "cause"),
    [
        (0.01, parsers.hang, "timeout"),
        (60, parsers.crash, "crashes"),
        (60, parsers.grow, "memory"),
        (60, parsers.list_too_much, "too many properties"),
    ],
)
def test_a_parser_that_hangs_crashes_or_grows_says_so(seconds, parser, cause):
    with pytest.raises(Unreadable, match=cause):
        sandbox.call(seconds, parser)


def test_a_process_that_was_ended_from_outside_is_replaced():
    child = call(parsers.process_id)
    os.kill(child, signal.SIGKILL)

    assert call(parsers.process_id) not in (child, os.getpid())
