"""Finds the line that can serve as a text file's title."""

import re

from pipelines.extract.text.cleaning import cut, one_line

MAX_TITLE_BYTES = 70
HEAD_LENGTH = 10_000
FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\r?\n([\w-]+ *[:=].*?\n)(?:\1|\.\.\.)[ \t]*(?:\r?\n|$)", re.DOTALL)
FRONT_MATTER_TITLE = re.compile(r"""^title *[:=] *(["']?)([^|>\s].*?)\1\s*$""", re.MULTILINE | re.IGNORECASE)
# These come before the heading of many a Markdown file: comments, badges and a logo.
MARKDOWN_PREAMBLE = re.compile(r"(?:\s*+(?:<!--(?s:.*?)-->|\[?!\[.*))*+")
LINE_WITH_A_WORD = re.compile(r"^[^\r\n]{0,70}?[^\W_][^\r\n]{0,1000}", re.MULTILINE)
DECORATION = re.compile(r"^(?:[#=]+ |\*\*)|(?: [#=]+|\*\*|[,;]+)$")
SYNTAX = re.compile(
    r"""
    # Markup, directives and comments.
      ^(?:[<{\\@%;]\S | \#[!a-z] | /[/*] | -\*- | --\  | \.\.\  | "{3} | BEGIN:V | ```)
    # Sections, keys and values.
    | ^(?:\[[^\]]*\]?$ | "[^"]*"\s*[:,;] | [\w.-]+\ ?=\ ?\S | [a-z_][\w.-]*:(?:\ \S+)?$)
    # Statements.
    | ^(?:(?:import|package|using|namespace)\ [\w.]+(?:$|[;,]|\ as\ ) | from\ [\w.]+\ import\ )
    | ^(?:def|class|function|const|let|var)\ \w+\ ?[(:=]
    | ^(?:(?:CREATE|DROP|ALTER)\ TABLE | INSERT\ INTO | SELECT\ .*(?:\ FROM|,))\b
    | (?:[{\[(]|\);)$
    # A row of a table.
    | [,;|][^\s\d][^,;|]*[,;|]\S | ^[^\s,;]+[,;][^\s,;]+$ | \S\t[^\t]+\t\S
    """,
    re.VERBOSE,
)


def title_of(text: str) -> str | None:
    """The title in a text's front matter, or else its first line with a word. None if that line is syntax."""
    head = text[:HEAD_LENGTH].lstrip("\ufeff")
    if front_matter := FRONT_MATTER.match(head):
        if title := FRONT_MATTER_TITLE.search(front_matter[2]):
            return _shortened(title[2])
        head = head[front_matter.end() :]
    line = LINE_WITH_A_WORD.search(MARKDOWN_PREAMBLE.sub("", head, count=1).replace("\r", "\n"))
    if not line or SYNTAX.search(line[0].strip()):
        return None
    return _shortened(DECORATION.sub("", one_line(line[0])))


def _shortened(line: str) -> str | None:
    title = cut(one_line(line), MAX_TITLE_BYTES).rstrip()
    return title if len(title) > 1 else None
