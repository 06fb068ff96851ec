"""How a text is split into passages and sections."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from pipelines.embed.passages import Text, sections, split
from pipelines.embed.settings import MAX_PASSAGE_LENGTH


def passages(text, min_length=40, max_passages=2000):
    return [text[start:end] for start, end in split(Text(text), min_length, max_passages).spans]


def numbered(count):
    return " ".join(f"This is the sentence that has the number {number}." for number in range(count))


def test_a_passage_is_a_sentence_and_a_short_one_joins_the_next():
    sentences = [
        "Welcome. Version 2.5 of the handbook replaces all others.",
        'Ask yourself: "Would a customer be glad to read this?"',
        "Thanks",
    ]

    assert passages(" ".join(sentences)) == sentences


def test_chinese_sentences_need_no_space():
    sentences = ["每位全职员工每年享有四周带薪假期" * 3 + "。", "工资在每月最后一个工作日发放" * 3 + "。"]

    assert passages("".join(sentences)) == sentences


def test_a_text_with_no_full_stop_is_split_between_words():
    text = " ".join(f"word{number}" for number in range(300))

    assert len(parts := passages(text)) > 1
    assert " ".join(parts) == text


def test_repeats_and_rows_of_numbers_are_left_out():
    footer, rows = "Confidential, and for internal use by employees only.", "2024 17.50 381 9,000 " * 10 + "Q4."

    assert passages(f"{footer} {rows} {footer}") == [footer]


def test_a_long_text_gets_longer_passages_before_it_is_cut():
    text = numbered(100)

    assert (" ".join(passages(text, max_passages=20)), split(Text(text), 40, 20).is_truncated) == (text, False)
    assert (len(passages(text, max_passages=3)), split(Text(text), 40, 3).is_truncated) == (3, True)


def test_sections_are_about_equally_long_and_a_lone_passage_needs_none():
    spans = split(Text(numbered(60)), 40, 2000).spans

    assert [len(section) for section in sections(spans)] == [20, 20, 20]
    assert sections(spans[:1]) == sections([]) == []


@given(st.lists(st.sampled_from(["a", "word", " ", ". ", "\n", "。", "😀", "x" * 700, "12"])), st.integers(20, 500))
def test_passages_are_in_order_and_within_the_limits(pieces, min_length):
    spans = split(Text(text := "".join(pieces)), min_length, 5).spans

    assert len(spans) <= 5
    assert all(0 < end - start <= MAX_PASSAGE_LENGTH and not text[start].isspace() for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


def test_a_line_ends_a_passage_unless_it_was_only_wrapped():
    lines = ["Private dental cover for the whole family", "• Life assurance of four times the yearly", "salary"]
    body = " ".join(lines)

    spans = split(Text(body, [body.index(line) for line in lines]), 40, 2000).spans

    assert [body[start:end] for start, end in spans] == [lines[0], " ".join(lines[1:])]
