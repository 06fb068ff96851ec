"""Decides which paths a source indexes, by its `include` and `exclude` and by the default excludes."""

from collections.abc import Sequence

from pathspec import GitIgnoreSpec

from connectors.naming import SLASH_IN_A_NAME
from pipelines.default_excludes import default_exclude
from pipelines.depth import MAX_DEPTH, depth_of
from sync.model.patterns import Pattern, subject_of


class Rules:
    """A source's patterns. As in git, the last that matches decides, and an excluded folder takes all below it.

    An `alias` is a second path of the same item, with as many parts. A pattern matches the item if it matches either.
    """

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self._include, self._exclude = list(map(Pattern, include)), list(map(Pattern, exclude))
        self.patterns = [*self._include, *self._exclude]
        """The source's own patterns, without the defaults."""
        self._included = GitIgnoreSpec.from_lines(
            f"!{line}" if pattern.is_exception else line for pattern in self._include for line in pattern.lines
        )
        self._has_exceptions = any(pattern.is_exception for pattern in self._exclude)

    def admit(self, path: str, is_folder: bool, alias: str | None = None) -> bool:
        """Whether an item is indexed, given that the folder that holds it is."""
        return self._rule_against(path, is_folder, alias) is None

    def is_reincluded(self, path: str, is_folder: bool = False, alias: str | None = None) -> bool:
        """Whether an exception names this item, so that it is indexed though it is left out by default."""
        if not self._has_exceptions:
            return False
        matches = self._excludes_matching(_subjects(path, is_folder, alias))
        names = {pattern.last_name for pattern in matches if pattern.is_exception} - {"*", "**"}
        # One such as `!*.txt` may be there to undo a wider pattern, and not to ask for every secret that it matches.
        is_undoing = not all(pattern.is_exception for pattern in matches)
        return any(not (is_undoing and "*" in name) for name in names)

    def excluded_by(self, path: str, is_folder: bool = False, alias: str | None = None) -> str | None:
        """Name the rule that leaves out the item at this path or a folder above it, if any does."""
        depths = range(1, depth_of(path))
        above = (
            self._rule_against(_ancestor(path, depth), True, alias and _ancestor(alias, depth)) for depth in depths
        )
        return next(filter(None, above), None) or self._rule_against(path, is_folder, alias)

    def excludes_file(self, path: str) -> bool:
        """Whether a file is left out for any reason but that `include` does not name it."""
        folder = path.rpartition("/")[0]
        is_named = self._exclusion_of(path, False, None) is not None
        return is_named or bool(folder and self.excluded_by(folder, True))

    def _rule_against(self, path: str, is_folder: bool, alias: str | None) -> str | None:
        if exclusion := self._exclusion_of(path, is_folder, alias):
            return exclusion
        if self._include and not self._is_included(_subjects(path, is_folder, alias), is_folder):
            return f"`include`, which has only {', '.join(pattern.text for pattern in self._include)}"
        return None

    def _exclusion_of(self, path: str, is_folder: bool, alias: str | None) -> str | None:
        if depth_of(path) > MAX_DEPTH:
            return f"the limit of {MAX_DEPTH} levels of folders: it lies too deep"
        if (default := default_exclude(path.rpartition("/")[2])) and not self.is_reincluded(path, is_folder, alias):
            return default
        if not self._exclude:
            return None
        subjects = _subjects(path, is_folder, alias)
        # People write such a name as their source shows it. For `include`, that would admit a folder of that name too.
        as_shown = [one.replace(SLASH_IN_A_NAME, "/") for one in subjects if SLASH_IN_A_NAME in one]
        matches = self._excludes_matching(subjects) or self._excludes_matching(as_shown)
        if matches and not matches[-1].is_exception:
            return f"the `exclude` pattern {matches[-1].text}"
        return None

    def _excludes_matching(self, subjects: list[str]) -> list[Pattern]:
        return [pattern for pattern in self._exclude if any(map(pattern.matches, subjects))]

    def _is_included(self, subjects: list[str], is_folder: bool) -> bool:
        if is_folder:
            return any(any(map(pattern.leads_to, subjects)) for pattern in self._include if not pattern.is_exception)
        verdicts = [self._included.check_file(subject) for subject in subjects]
        return bool(max(verdicts, key=lambda verdict: -1 if verdict.index is None else verdict.index).include)


def _subjects(path: str, is_folder: bool, alias: str | None) -> list[str]:
    return [subject_of(one, is_folder) for one in (path, alias) if one is not None]


def _ancestor(path: str, depth: int) -> str:
    return "/".join(path.split("/")[: depth + 1])
