"""Which sentences of a marked text become a hit's snippets."""

from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.index.search.highlights.excerpts import best_excerpts
from pipelines.index.search.highlights.snippet import MATCH_END, MATCH_START, Snippet

FILLER = "Nothing of note happened on that day. " * 10


def marked(text):
    return Snippet.from_marked(text.replace("[", MATCH_START).replace("]", MATCH_END))


def excerpts(text, length=60):
    return [
        "".join(f"[{piece}]" if is_match else piece for piece, is_match in one.pieces())
        for one in best_excerpts(marked(text), length, 2)
    ]


def test_the_sentence_with_the_most_different_words_comes_first():
    text = f"[Holiday], [holidays] and [holiday] again. {FILLER}Our [holiday] [policy] is new. {FILLER}"

    assert excerpts(text) == ["Our [holiday] [policy] is new.", "[Holiday], [holidays] and [holiday] again."]


def test_the_second_excerpt_shows_a_word_that_the_first_lacks():
    text = f"The [bow] [ramp] is steel. {FILLER}" * 3 + f"It needs [grease] every week. {FILLER}"

    assert excerpts(text, 50) == ["The [bow] [ramp] is steel.", "It needs [grease] every week."]


def test_a_rare_word_is_found_after_thousands_of_a_common_one():
    text = "A [ferry] sails at dawn on each day of the week. " * 3000 + "One [ferry] [sank] in the storm of that year."

    assert excerpts(text)[0] == "One [ferry] [sank] in the storm of that year."


def test_short_sentences_are_joined_and_a_long_one_is_cut_between_words():
    assert excerpts(f"{FILLER}Mind the [gap]. It is wide, e.g. at noon. {FILLER}") == [
        "Mind the [gap]. It is wide, e.g. at noon."
    ]
    assert excerpts(f"{'before ' * 50}[gap]{' after' * 50}") == ["before before [gap]" + " after" * 7]
    assert excerpts(f"{'前' * 100}。東京の[検索]です。{'後' * 100}") == ["東京の[検索]です。"]


def test_a_match_at_the_edge_of_an_excerpt_is_left_whole_for_the_next():
    assert excerpts(f"[部署]{'文' * 57}[人事]{'文' * 9}") == [f"[部署]{'文' * 57}", f"[人事]{'文' * 9}"]
    assert excerpts(f"[Rates]{' word' * 10} [per day] here") == [f"[Rates]{' word' * 10}", "[per day] here"]


def test_text_with_hardly_a_space_keeps_the_context_of_its_match():
    assert excerpts(f"{'前' * 200} [検索] {'後' * 200}", 120) == [f"{'前' * 39} [検索] {'後' * 77}"]


def test_neither_a_text_without_a_match_nor_one_endless_match_is_shown_whole():
    assert excerpts("文" * 9999) == ["文" * 90]
    assert excerpts("[文]" * 9999) == [f"[{'文' * 60}]"]


PIECES = ["a", "Bb", " ", ". ", "。", "語", "[x]", "[yy]", "[z z]"]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=300), st.integers(10, 99))
def test_every_excerpt_is_a_short_part_of_the_text_with_whole_matches(pieces, length):
    text = marked("[x] " + " ".join("".join(pieces).replace("][", "] [").split()))

    for one in best_excerpts(text, length, 5):
        assert one.text in text.text
        assert len(one.text) <= length + len("z z")
        assert one.matches
        assert set(one.marked_texts()) <= {"x", "yy", "z z"}
