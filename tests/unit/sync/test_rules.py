"""What `include` and `exclude` patterns match."""

import re
from pathlib import Path

import pytest

from pipelines.default_excludes import DEFAULT_EXCLUDES
from sync.model.rules import Rules


@pytest.mark.parametrize(
    ("include", "exclude", "kept", "left_out"),
    [
        ([], ["*.tmp"], ["/a.tmpl"], ["/a.TMP", "/two\nlines/b.tmp"]),
        ([], ["/archive/"], ["/archive", "/deep/archive/a", "/archive2/a"], ["/Archive/a", "/archive/deep/a"]),
        ([], ["./archive"], ["/deep/archive/a"], ["/archive/a"]),
        ([], ["B\xfcro/", "STRASSE"], ["/buro/a"], ["/BU\u0308RO/a", "/Straße"]),
        ([], ["bu\u0308ro/"], [], ["/B\xfcro/a"]),
        ([], ["#recycle"], [], ["/deep/#recycle/a"]),
        ([], ["/docs/**", "!/docs/keep.txt"], ["/docs/keep.txt"], ["/docs/a", "/docs/deep/keep.txt"]),
        ([], ["/docs/", "!keep.txt"], ["/keep.txt"], ["/docs/keep.txt"]),
        ([], ["/Public/payroll [final] #2.csv"], ["/Public/payroll.csv"], ["/public/Payroll [final] #2.csv"]),
        ([], ["Report [2024-01]/", "/a\\b", "/edge "], ["/Report 2/a"], ["/x/Report [2024-01]/a", "/a\\b", "/edge "]),
        ([], ["*.csv", "!/a [1].csv"], ["/a [1].csv"], ["/a [2].csv"]),
        (["/Plans [old]/"], [], ["/Plans [old]/deep/a"], ["/Plans/a"]),
        ([], ["hr/", "/*", "!/Public"], ["/Public/deep/a"], ["/Public/hr/a", "/Other/a"]),
        ([], ["*", "!*/", "!*.txt"], ["/deep/a.txt"], ["/deep/a.pdf", "/#recycle/a.txt"]),
        ([], [], ["/env", "/deck.key", "/a/snapshot/b"], ["/a/.ENV", "/.snapshot/a", "/@eaDir/a", "/._a", "/~$a.docx"]),
        ([], ["!.env", "!/a/#recycle/"], ["/x/.env", "/a/#recycle/b"], ["/#recycle/b", "/a/#recycle/.DS_Store"]),
        ([], ["/*", "!/Public", "!/Public/**"], ["/Public/a"], ["/Public/.env", "/Public/#recycle/a"]),
        ([], ["/HR/Pay/", "Q1∕Q2.txt"], ["/HR∕News/a"], ["/HR∕Pay/a", "/x/Q1∕Q2.txt"]),
        (["/Public/", "/HR∕Pay/"], [], ["/HR∕Pay/a"], ["/Public∕Private/a", "/Public∕a.txt"]),
        ([], ["/hr/**/"], ["/a"], ["/hr/a", "/hr/deep/a"]),
        ([], ["**/"], ["/a"], ["/hr/a"]),
        ([], ["/IT/*", "!/IT/*.*", "!/IT/.netrc"], ["/IT/a.txt", "/IT/.netrc"], ["/IT/.env"]),
        ([], ["!._*"], ["/._a"], ["/.env"]),
        (["*.pdf"], [], ["/deep/er/a.PDF"], ["/a.txt"]),
        (["/team/docs/"], ["draft*"], ["/Team/Docs/deep/a"], ["/team/a", "/team/docs/Draft 1", "/docs/a"]),
        (["/*/reports/**", "!*.csv"], [], ["/x/reports/deep/a"], ["/x/reports/a.csv", "/x/a"]),
        (["**/[0-9]*/*.txt"], [], ["/x/y/2024/a.txt"], ["/x/y/a.txt"]),
    ],
)
def test_what_patterns_mean(include, exclude, kept, left_out):
    rules = Rules(include, exclude)

    assert [path for path in kept + left_out if not rules.excluded_by(path)] == kept


def test_the_manual_lists_every_default():
    manual = (Path(__file__).parents[3] / "docs/configuration.md").read_text()
    rows = re.findall(r"^\| ([A-Z][a-z ]+) \| (`.*`) \|$", manual.partition("### Left out by default")[2], re.MULTILINE)

    assert {kind.lower(): tuple(names.strip("`").split("`, `")) for kind, names in rows} == DEFAULT_EXCLUDES
