from contextlib import closing

import pytest

from docferry.cli.commands.search import find
from docferry.config import load_config
from tests.support.local_folder import LocalFolder
from tests.support.rig import Rig

pytestmark = pytest.mark.xdist_group("search")  # They share one index.

FILES = {
    "/run.txt": "She was running the quarterly reviews.",
    "/order.txt": "Reviews, quarterly or not, are the board's.",
    "/Q3_BudgetForecast-final.v2.txt": "numbers",
    "/forecast notes.txt": "Dues are mentioned here.",
    "/ja.txt": "東京都で全文検索エンジンAPIの導入を検討しています。データベースも必要です。",
    "/kyoto.txt": "京都の猫は東へ、検定の索引は文全体に。",
    "/zh.txt": "今天下午讨论全文搜索系统的部署计划。",
    "/議事録_四月.txt": "minutes",
    "/Re\u0301sume\u0301 \u30ab\u3099イト\u3099.txt": "Crème brûlée",
    "/Harbour/dues.txt": "fees",
    "/codes.txt": "Write to first.last@example.com about part_number_77, at 3.14 a piece.",
    "/long.txt": "filler words. " * 100_000 + "A needle ends it.",
}


@pytest.fixture(scope="module")
def rig(services, tmp_path_factory):
    with closing(Rig(services, root := tmp_path_factory.mktemp("search"))) as rig:
        folder = rig.add(LocalFolder(root / "share"))
        for path, text in FILES.items():
            folder.write(path, text.encode())
        rig.sync()
        yield rig


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("runs", ["/run.txt"]),
        ("BOARD", ["/order.txt"]),
        ("quarterly review", ["/run.txt", "/order.txt"]),
        ('"quarterly review"', ["/run.txt"]),
        ("“quarterly review”", ["/run.txt"]),
        ("running - reviews", ["/run.txt"]),
        ("running board", []),
        ("getfore", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("q3", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("Q3_BudgetForecast-final.v2.txt", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("検索", ["/ja.txt"]),
        ("全文検索", ["/ja.txt"]),
        ("東京", ["/ja.txt"]),
        ("ベース", ["/ja.txt"]),
        ("ｴﾝｼﾞﾝ", ["/ja.txt"]),
        ("エンジンAPI", ["/ja.txt"]),
        ("猫", ["/kyoto.txt"]),
        ("搜索", ["/zh.txt"]),
        ("議事", ["/議事録_四月.txt"]),
        ("creme brulee", ["/Re\u0301sume\u0301 \u30ab\u3099イト\u3099.txt"]),
        ("résumé ガイド", ["/Re\u0301sume\u0301 \u30ab\u3099イト\u3099.txt"]),
        ("last part", ["/codes.txt"]),
        ("first.last@example.com 3.14", ["/codes.txt"]),
        ("harbour", ["/Harbour/dues.txt"]),
    ],
)
def test_what_a_query_finds(rig, query, expected):
    assert rig.search(query) == expected


@pytest.mark.parametrize("query", ["*", "?", "body:running", "NOT zzz", '"', "\\", "(", "/.*/", "{{x}}"])
def test_a_query_has_no_operators(rig, query):
    assert rig.search(query) == []


@pytest.mark.parametrize("words", [["語" * 30, "文" * 30], [f"word{number}" for number in range(60)]])
def test_the_longest_query_runs(rig, words):
    assert rig.search(" ".join(words)) == []


def test_a_name_ranks_above_a_mention(rig):
    assert rig.search("dues") == ["/Harbour/dues.txt", "/forecast notes.txt"]


@pytest.mark.parametrize(
    ("query", "marked"),
    [("runs", "running"), ("she", "She"), ("fees", "fees"), ("全文検索", "全文検索"), ("needle", "needle")],
)
def test_a_snippet_marks_the_match_wherever_it_is(rig, query, marked):
    (hit,) = find(load_config(rig.config_file), query, [], 10).hits

    assert [snippet.text[start:end] for snippet in hit.snippets for start, end in snippet.matches] == [marked]
