"""One pattern of `include` or `exclude`."""

import re
import unicodedata
from contextlib import suppress
from fnmatch import fnmatchcase

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern


class Pattern:
    """A gitignore pattern that ignores letter case and Unicode form.

    It also matches the path that it spells out, so that nobody need escape the brackets in a file's name.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_exception = text.lstrip().startswith("!")
        exact = re.sub(r"^\./", "/", _fold(text.lstrip().removeprefix("!")))
        self.glob = exact.rstrip()
        self.last_name = self.glob.rstrip("/").rpartition("/")[2]
        literal = re.sub(r" $", r"\\ ", GitIgnoreSpecPattern.escape(exact))
        self.lines = [line for line in dict.fromkeys((_as_a_line(self.glob), literal)) if _regex(line)]
        """The pattern and its literal reading as lines of a gitignore file, without any `!`."""
        self._regexes = list(filter(None, map(_regex, self.lines)))

    def matches(self, subject: str) -> bool:
        """Whether it matches this very item. pathspec also counts a match of a folder above, which git does not."""
        return any(regex.fullmatch(subject) for regex in self._regexes)

    def leads_to(self, folder: str) -> bool:
        """Whether it could match this folder, or something above or below it."""
        if "/" not in self.glob.rstrip("/"):
            return True
        for name, part in zip(folder.rstrip("/").split("/"), self.glob.strip("/").split("/"), strict=False):
            if part == "**" or "\\" in part or "[" in part:  # Where fnmatch and git could differ, look inside.
                return True
            if not fnmatchcase(name, part):
                return False
        return True


def subject_of(path: str, is_folder: bool) -> str:
    """Return a path in the form that patterns are matched against. They would stop at a line break."""
    return _fold(path).removeprefix("/").replace("\n", " ") + ("/" if is_folder else "")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def _as_a_line(glob: str) -> str:
    glob = re.sub(r"^#", r"\\#", glob)  # YAML has its own comments, and NAS boxes have #recycle.
    glob = re.sub(r"(^|/)\*\*$", r"\1**/*", glob)  # Or pathspec, unlike git, would match the folder itself.
    glob = re.sub(r"^/?\*\*/$", "*/", glob)
    return re.sub(r"(^|/)\*(/?)$", r"\1?*\2", glob)  # `?*` means the same, but makes pathspec match a whole name.


def _regex(line: str) -> re.Pattern[str] | None:
    with suppress(ValueError, re.error):
        return GitIgnoreSpecPattern(line).regex
    return None
