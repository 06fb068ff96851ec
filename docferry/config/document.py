"""Reads YAML into plain values, and remembers the line of each."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from docferry.errors import UsageError

Location = tuple[str | int, ...]

REFERENCE = re.compile(r"\$(\$?)\{([^}]*)\}")
NULL_TAG = "tag:yaml.org,2002:null"
MERGE_TAG = "tag:yaml.org,2002:merge"
MAX_FILE_SIZE = 1_000_000
MAX_VALUES = 100_000


class ConfigFile:
    """A YAML file that expands `${...}` references, and collects problems with the line of each.

    Every scalar stays text until a setting gives it a type, so a password of 012345 or `no` is kept as typed.
    """

    def __init__(self, path: Path, skips: Callable[[Location], bool] = lambda _: False) -> None:
        """`skips` picks the keys that are not read at all, so that their secrets need not be available."""
        self.path = path
        self._skips = skips
        self.secret_files: set[Path] = set()
        self._lines: dict[Location, int] = {}
        self._problems: dict[Location, str] = {}
        self._values_read = 0

    def read(self) -> Any:
        """Return the file's values. A key with no value counts as left out."""
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_FILE_SIZE + 1)
            if len(data) > MAX_FILE_SIZE:
                raise UsageError(f"{self.path} is larger than 1 MB, so it is not a configuration.")
            root = yaml.compose(data, yaml.SafeLoader)
            return {} if root is None else self._value(root, ())
        except FileNotFoundError:
            raise UsageError(
                f"There is no {self.path}. Write one with `docferry init`, or name yours with -c."
            ) from None
        except OSError as error:
            raise UsageError(f"Cannot read {self.path} ({error.strerror}).") from None
        except yaml.MarkedYAMLError as error:
            raise UsageError(self._syntax_problem(error)) from None
        except yaml.reader.ReaderError as error:
            raise UsageError(f"{self.path} is not UTF-8 text at byte {error.position}. Save it as UTF-8.") from None
        except RecursionError:
            raise UsageError(
                f"{self.path} is nested without end. Look for a YAML *alias inside its own &anchor."
            ) from None

    def was_written(self, location: Location) -> bool:
        """Whether the file has this key, even with no value."""
        return location in self._lines

    def resolve(self, path: Path) -> Path:
        """Make a path absolute. A relative one starts at the file's folder."""
        return (self.path.parent / os.path.expanduser(path)).absolute()

    def report(self, location: Location, problem: str) -> None:
        """Record a problem with a value. Only the first is kept, since later ones follow from it."""
        self._problems.setdefault(location, problem)

    def raise_problems(self) -> None:
        """Raise one `UsageError` that lists all the recorded problems by line, if there are any."""
        messages = []
        for line, location in sorted((self._line(location), location) for location in self._problems):
            where = f"{self.path}, line {line}" if line else str(self.path)
            name = ".".join(part for part in location if isinstance(part, str)) or "the file"
            messages.append(f"{where}: {name} {self._problems[location]}.")
        if messages:
            raise UsageError("\n".join(dict.fromkeys(messages)))

    def _line(self, location: Location) -> int:
        while location and location not in self._lines:
            location = location[:-1]
        return self._lines.get(location, 0)

    def _value(self, node: yaml.Node, location: Location) -> Any:
        self._values_read += 1
        if self._values_read > MAX_VALUES:
            raise UsageError(f"{self.path} expands to more than {MAX_VALUES:,} values. Use fewer YAML *aliases.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(entry, (*location, position)) for position, entry in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        _refuse_no_break_spaces(self.path, node)
        return REFERENCE.sub(lambda reference: self._expand(reference, location), node.value)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self.report(location, "has a key that is not a name. Put a value that starts with { or [ in quotes")
            elif key.tag == MERGE_TAG:
                for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if isinstance(inherited := self._value(base, location), dict):
                        merged = inherited | merged
            elif not self._skips(here := (*location, key.value)):
                _refuse_no_break_spaces(self.path, key)
                if key.value in own:
                    self.report(here, f"is already set on line {self._lines[here]}")
                self._lines[here] = key.start_mark.line + 1
                own[key.value] = None if value.tag == NULL_TAG else self._value(value, here)
        return {name: value for name, value in (merged | own).items() if value is not None}

    def _expand(self, reference: re.Match[str], location: Location) -> str:
        escaped, name = reference.groups()
        if escaped:
            return reference[0][1:]
        if name.startswith("file:"):
            path = self.resolve(Path(name.removeprefix("file:").strip()))
            self.secret_files.add(path)
            try:
                value, problem = path.read_text("utf-8-sig").strip(), f"is read from {path}, which is empty"
            except (OSError, UnicodeError) as error:
                value, problem = "", f"cannot be read from {path} ({getattr(error, 'strerror', 'not UTF-8 text')})"
        elif re.fullmatch(r"[A-Za-z_]\w*", name):
            value, problem = os.environ.get(name, ""), f"needs the environment variable {name}, which is empty or unset"
        else:
            value, problem = "", "has a ${...} that is neither ${NAME} nor ${file:PATH}. For a literal ${, write $${"
        if not value:
            self.report(location, problem)
        return value

    def _syntax_problem(self, error: yaml.MarkedYAMLError) -> str:
        """Describe a YAML error in our own words, since PyYAML's would quote the line, and perhaps a secret."""
        problem = error.problem or ""
        mark = error.context_mark if "could not find" in problem or "end of stream" in problem else error.problem_mark
        if "'\\t'" in problem:
            remedy = "Indent with spaces, not tabs"
        elif "escape" in problem:
            remedy = "Put text with backslashes in single quotes"
        else:
            remedy = "Check the indentation and the space after each colon, and put values with : * % @ or { in quotes"
        where = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        return f"{self.path}{where}: this is not valid YAML. {remedy}."


def _refuse_no_break_spaces(path: Path, scalar: yaml.Node) -> None:
    """Refuse no-break spaces. They come with text copied from a web page, and YAML takes them for part of a word."""
    if isinstance(scalar, yaml.ScalarNode) and not scalar.style and re.search("(^|:)\xa0|\xa0$", scalar.value):
        raise UsageError(f"{path}, line {scalar.start_mark.line + 1}: replace the no-break space with an ordinary one.")
