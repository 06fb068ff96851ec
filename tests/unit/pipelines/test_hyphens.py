"""Rejoining the words that are hyphenated at the end of a line."""

import pytest

from pipelines.extract.text.hyphens import rejoined
from pipelines.word_lists import is_listed


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("a full reim-\nbursement", "a full reimbursement"),
        ("a full reim\xad \r\n  bursement", "a full reimbursement"),
        ("more in-\nformation on it", "more information on it"),
        ("FULL REIM-\nBURSEMENT", "FULL REIMBURSEMENT"),
        ("the main-\n\ntenance crew", "the maintenance crew"),
        ("a third-\nparty auditor", "a third-party auditor"),
        ("a Zorblat-\nbased tool", "a Zorblat-based tool"),
        ("by Addison-\nWesley", "by Addison-Wesley"),
        ("state-of-the-\nart", "state-of-the-art"),
        ("they re-sign it, and we re-\nsign it", "they re-sign it, and we re-sign it"),
        ("one quayplan or another quay-\nplan", "one quayplan or another quayplan"),
        ("Die Schiffe müssen ihre Ver-\nsicherung über den Hafen zahlen", "Versicherung"),
        ("Стороны подписали трудовой дого-\nвор в пятницу", "договор"),
        ("Sopimuksen irtisano-\nminen on tehtävä kirjallisesti", "irtisanominen"),
    ],
)
def test_a_break_goes_and_a_real_hyphen_stays(broken, whole):
    assert whole in rejoined(broken)


@pytest.mark.parametrize("text", ["pages 10-\n12", "pros -\ncons", "the reim-\n\nchapter two", "---\ntitle", ""])
def test_what_is_no_broken_word_is_left_alone(text):
    assert rejoined(text) == text


@pytest.mark.parametrize(("language", "word"), [("en", "a"), ("en", "harbor"), ("de", "über"), ("fa", "کتاب")])
def test_the_word_lists_have_the_form_that_we_search(language, word):
    assert is_listed(word, language)
    assert not any(is_listed(other, language) for other in (f"{word}qx", "", "龍"))
    assert not is_listed(word, "xx")
