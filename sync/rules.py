"""A source's `include` and `exclude` patterns."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pathspec import GitIgnoreSpec


class Rules:
    """Gitignore patterns that ignore letter case and Unicode form. As in git, an excluded folder takes all below it."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self.include, self.exclude = tuple(include), tuple(exclude)
        self._include, self._exclude = compiled(include), compiled(exclude)
        self._wanted = [_normal(pattern) for pattern in include if not pattern.startswith("!")]

    def __bool__(self) -> bool:
        return bool(self.include or self.exclude)

    def admit(self, path: str, is_folder: bool) -> bool:
        """Whether an item is indexed, given that the folder that holds it is."""
        if not self:
            return True
        subject = subject_of(path, is_folder)
        if self._exclude.match_file(subject):
            return False
        if not self.include:
            return True
        if is_folder:
            return any(_leads_to(subject, pattern) for pattern in self._wanted)
        return self._include.match_file(subject)

    def objection(self, path: str) -> str | None:
        """The rule that leaves out the file at this path, if any does."""
        names = path.split("/")
        for end in range(2, len(names) + 1):
            part, is_folder = "/".join(names[:end]), end < len(names)
            if not self.admit(part, is_folder):
                verdict = self._exclude.check_file(subject_of(part, is_folder))
                if verdict.include and verdict.index is not None:
                    return f"the `exclude` pattern {self.exclude[verdict.index]}"
                return f"`include`, which has only {', '.join(self.include)}"
        return None


def compiled(patterns: Sequence[str]) -> GitIgnoreSpec:
    """Raises ValueError for a pattern that is not one."""
    return GitIgnoreSpec.from_lines(map(_normal, patterns))


def subject_of(path: str, is_folder: bool) -> str:
    """A path as patterns see it. They would stop at a line break."""
    return _fold(path).removeprefix("/").replace("\n", " ") + ("/" if is_folder else "")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def _normal(pattern: str) -> str:
    pattern = re.sub(r"^(!?)\./", r"\1/", _fold(pattern.strip()))
    pattern = re.sub(r"^#", r"\\#", pattern)  # YAML has its own comments, and NAS boxes have #recycle.
    return re.sub(r"/\*\*$", "/**/*", pattern)  # Or pathspec, unlike git, would match the folder itself.


def _leads_to(folder: str, pattern: str) -> bool:
    """Whether the pattern could match the folder, or something above or below it."""
    if "/" not in pattern.rstrip("/"):
        return True
    for name, part in zip(folder.rstrip("/").split("/"), pattern.strip("/").split("/"), strict=False):
        if part == "**" or "\\" in part or "[" in part:  # Where fnmatch and git could differ, look inside.
            return True
        if not fnmatchcase(name, part):
            return False
    return True
