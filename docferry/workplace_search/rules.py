"""Turns Workplace Search's indexing rules into `include` and `exclude`.

There the first rule that matches decides, and here the last pattern does. Where a rule has no exact equivalent, the
patterns take fewer files.
"""

import re
from dataclasses import dataclass, field

from docferry.workplace_search.models import Indexing, Rule

EVERYTHING, ALL_BELOW = "*", "/**/*"
BRACES = re.compile(r"\{([^{}]*)\}")
MAX_BRACES = 3


@dataclass
class Patterns:
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def translate(indexing: Indexing, *, has_same_root: bool) -> Patterns:
    """Without `has_same_root`, docferry's paths may have more folders at their start than the rules expect."""
    result = Patterns()
    ordered: list[str] = []  # From the first rule that includes anything, with the strongest pattern first.
    default = indexing.default_action
    for rule in indexing.rules:
        if rule.filter_type == "path_template" and rule.exclude in ("**", "**/*", "/**", ALL_BELOW):
            default = "exclude"  # No later rule was ever reached.
            break
        if rule.exclude is not None:
            patterns = _excluded(rule, result.notes, has_same_root)
            if ordered:
                ordered += [f"!{one}" for pattern in patterns for one in (pattern, *_contents_of(pattern))]
            else:
                result.exclude += patterns
        elif pattern := _included(rule, result.notes):
            ordered += [*(f"!{one}" for one in _contents_of(pattern)), pattern]
    if default == "exclude":
        result.include = ordered[::-1]
        if not ordered:
            result.exclude = [EVERYTHING]
            result.notes.append("No rule that includes files is left, so `exclude` leaves out everything.")
    elif any(pattern.startswith("!") for pattern in ordered):
        result.include = [EVERYTHING, *ordered[::-1]]
    if result.include:
        result.notes.append(
            "Its rules minded letter case, but `include` does not, and takes all of a folder whose name matches."
        )
    return result


def _included(rule: Rule, notes: list[str]) -> str | None:
    pattern = _pattern(rule.filter_type, rule.include or "")
    if not pattern or BRACES.search(pattern):
        notes.append(f"The rule to include the {rule.filter_type} {rule.include} has no equivalent, and was left out.")
        return None
    if rule.filter_type == "path_template" and not pattern.startswith(("/", "**/")):
        pattern = f"/{pattern}"
    if _contents_of(pattern):
        notes.append(f"The rule to include {rule.include} names no subfolders, so `include` leaves those out.")
    return pattern


def _excluded(rule: Rule, notes: list[str], has_same_root: bool) -> list[str]:
    if (rule.filter_type, rule.exclude) == ("object_type", "folder"):
        return []  # docferry's searches find only files.
    pattern = _pattern(rule.filter_type, rule.exclude or "")
    if not pattern or pattern.count("{") > MAX_BRACES:
        notes.append(
            f"The rule to exclude the {rule.filter_type} {rule.exclude} has no equivalent, so the pattern * leaves "
            "out every file in its place. Replace that with patterns of your own."
        )
        return [EVERYTHING]
    if pattern.startswith(("!", " ")) or (not has_same_root and "/" in pattern and not pattern.startswith("**/")):
        pattern = f"**/{pattern.lstrip('/')}"
    return _expanded(pattern)


def _pattern(filter_type: str, value: str) -> str | None:
    if not value.strip(" /") or re.search(r"[\\\n]", value):
        return None
    if filter_type in ("file_extension", "extension"):  # Elastic's reference has both.
        return f"*.{value.removeprefix('.')}" if re.fullmatch(r"\.?[\w+-]+", value) else None
    return re.sub(r"(^|/)\*\*$", r"\1**/*", value.rstrip("/")) if filter_type == "path_template" else None


def _contents_of(pattern: str) -> list[str]:
    """Return a pattern for all that is in the folders which this one matches, unless it is plainly one for files."""
    if f"/{pattern}".endswith(ALL_BELOW) or pattern == EVERYTHING or re.search(r"\.\w+$", pattern):
        return []
    return [f"{'' if '/' in pattern else '**/'}{pattern}{ALL_BELOW}"]


def _expanded(pattern: str) -> list[str]:
    """Spell out `{a,b}`, which gitignore lacks. The braces may also be part of a name, so the pattern stays too."""
    patterns = [pattern]
    for one in patterns:
        if found := BRACES.search(one):
            patterns += (one[: found.start()] + choice + one[found.end() :] for choice in found[1].split(","))
    return [one for one in dict.fromkeys(patterns) if one.strip(" !")]
