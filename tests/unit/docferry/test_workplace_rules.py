"""Workplace Search's indexing rules as `include` and `exclude`."""

import re
from itertools import permutations

import pytest

from docferry.workplace_search.models import Indexing
from docferry.workplace_search.rules import translate
from sync.settings import SourceSettings

PATHS = [f"{folder}/f.{kind}" for folder in ("", "/A", "/A/B", "/A/B/C", "/D", "/D/A") for kind in ("pdf", "exe")]
EXACT = ["/A/**/*", "/A/B/**/*", "**/*", "/A/**/*.pdf", "exe"]


def rule(action, value):
    return {"filter_type": "path_template" if "/" in value else "file_extension", action: value}


def indexed_here(default, rules, **options):
    patterns = translate(Indexing(default_action=default, rules=rules), **{"has_same_root": True} | options)
    ours = SourceSettings(include=patterns.include, exclude=patterns.exclude).rules()
    return {path for path in PATHS if not ours.excluded_by(path)}, patterns.notes


def indexed_there(default, rules):
    """The first rule that matches decides."""

    def matches(value, path):
        glob = re.escape(value if "/" in value else f"**/*.{value}")
        return re.fullmatch(glob.replace(r"\*\*/", "(.*/)?").replace(r"\*", "[^/]*"), path)

    return {path for path in PATHS if next((do for do, value in rules if matches(value, path)), default) == "include"}


@pytest.mark.parametrize("default", ["include", "exclude"])
def test_rules_in_any_order_take_the_same_files_or_fewer(default):
    for values in permutations([*EXACT, "/A/*"], 3):
        for actions in (("include", "exclude", "include"), ("exclude", "include", "exclude"), ("include",) * 3):
            rules = list(zip(actions, values, strict=True))
            here, there = indexed_here(default, [rule(*one) for one in rules])[0], indexed_there(default, rules)
            assert here <= there if "/A/*" in values else here == there, rules


@pytest.mark.parametrize(("default", "action"), [("include", "exclude"), ("exclude", "include")])
def test_a_rule_with_no_equivalent_takes_no_file_and_is_named(default, action):
    files, notes = indexed_here(default, [{"filter_type": "object_type", action: "spreadsheet"}])

    assert (files, "spreadsheet" in notes[0]) == (set(), True)


def test_an_exclusion_covers_each_choice_in_braces_and_any_root():
    files, _ = indexed_here("include", [rule("exclude", "/{B,A}/**")], has_same_root=False)

    assert files == {"/f.pdf", "/f.exe", "/D/f.pdf", "/D/f.exe"}
