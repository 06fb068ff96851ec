"""The forms of a word that count as that word, in docferry's searches and for a bare word in Kibana."""

import random

import pytest

pytestmark = pytest.mark.xdist_group("words")  # They share one index.

RESUME = "/Re\u0301sume\u0301 \u30ab\u3099イト\u3099.txt"
FILES = {
    "/run.txt": "She was running the quarterly reviews.",
    "/order.txt": "Reviews, quarterly or not, are the board's.",
    "/Q3_BudgetForecast-final.v2.txt": "numbers",
    "/ja.txt": "東京都で全文検索エンジンAPIの導入を検討しています。データベースも必要です。有給休暇の申請について。",
    "/kyoto.txt": "京都の猫は東へ、検定の索引は文全体に。",
    "/zh.txt": "今天下午讨论全文搜索系统的部署计划。",
    "/ko.txt": "새 계약서를 검토했습니다.",
    "/議事録_四月.txt": "minutes",
    RESUME: "Crème brûlée",
    "/Harbour/dues.txt": "fees",
    "/codes.txt": "Write to first.last@example.com about part_number_77, at 3.14 a piece.",
    "/long.txt": "filler words. " * 100_000 + "A needle ends it.",
    "/joined.txt": "Guest Wi-Fi, the 401(k), INV-2026-0417 and 48,250.75 in total. Contact:Marlowe",
    "/whole.txt": "Our eMail is on port 15, see PO77812.",
    "/code.txt": "Call getPayrollReport() or parseHTTPResponse.",
    "/rows.csv": "id,invoice,amount\n17,700412,1250.50\n18,700413,990.25,120\n",
    "/ru.txt": "Условия трудового договора и годовой отчёт.",
    "/de.txt": "Herr Müller zur Nebenkostenabrechnung und den Kündigungsfristen der Mietverträge.",
    "/de2.txt": "Frau Schroeder grüßt.",
    "/fr.txt": "Le contrat de l'assurance d’habitation.",
    "/tr.txt": "İŞÇİ sözleşmesinin ışığında",
    "/el.txt": "Οι συμβάσεις των εργαζομένων",
    "/ar.txt": "تَمَّ تَوْقِيعُ عَقْدِ الإيجار",
    "/he.txt": "שָׁלוֹם לכולם",
    "/th.txt": "บริษัทให้บริการลูกค้าทุกวันทำการ",
    "/letter.txt": "The attached Heizkostenverordnung is yours.",
    "/en.txt": "The international commission of the University thanks the poet.",
}
FORMS = {
    "/run.txt": ["runs"],
    "/order.txt": ["BOARD"],
    "/joined.txt": ["wifi", "WiFi", "wi-fi", "401k", "401(k)", "INV20260417", "48250.75", "48,250.75", "Marlowe"],
    "/whole.txt": ["e-mail", "email"],
    "/code.txt": ["payroll", "getpayrollreport", "response"],
    "/rows.csv": ["700412", "1250.50", "990.25"],
    "/ru.txt": ["трудовой договор", "отчет"],
    "/de.txt": ["Mueller", "Muller", "Kündigung", "Abrechnung", "Abrechnungen"],
    "/de2.txt": ["Schröder", "gruesst"],
    "/fr.txt": ["assurance", "habitation", "l’habitation"],
    "/tr.txt": ["işçi", "sözleşme", "ISIGINDA"],
    "/el.txt": ["σύμβαση", "ΕΡΓΑΖΟΜΕΝΟΙ"],
    "/ar.txt": ["عقد", "ايجار"],
    "/he.txt": ["שלום"],
    "/th.txt": ["ลูกค้า"],
    "/ja.txt": ["有給休暇申請", "ｴﾝｼﾞﾝ", "東京"],
    "/ko.txt": ["계약서"],
}
EACH_FORM = pytest.mark.parametrize(("query", "path"), [(one, path) for path, forms in FORMS.items() for one in forms])


@EACH_FORM
def test_a_word_is_found_in_each_of_its_forms(share, query, path):
    assert share.search(query) == [path]


@EACH_FORM
def test_a_bare_word_in_kibana_finds_it_too(share, query, path):
    as_kibana_sends_it = {"multi_match": {"type": "best_fields", "query": query, "lenient": True}}

    hits = share.request("POST", "/{}/_search", {"query": as_kibana_sends_it, "_source": ["path"]})["hits"]["hits"]

    assert path in [hit["_source"]["path"] for hit in hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("quarterly review", ["/run.txt", "/order.txt"]),
        ("running - reviews", ["/run.txt"]),
        ("getfore", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("q3", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("Q3_BudgetForecast-final.v2.txt", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("検索", ["/ja.txt"]),
        ("全文検索", ["/ja.txt"]),
        ("ベース", ["/ja.txt"]),
        ("エンジンAPI", ["/ja.txt"]),
        ("東京都の検索", ["/ja.txt"]),
        ("猫", ["/kyoto.txt"]),
        ("搜索", ["/zh.txt"]),
        ("議事", ["/議事録_四月.txt"]),
        ("creme brulee", [RESUME]),
        ("résumé ガイド", [RESUME]),
        ("last part", ["/codes.txt"]),
        ("first.last@example.com 3.14", ["/codes.txt"]),
        ("Kosten Vertrag", ["/de.txt"]),
        ("48250", ["/joined.txt"]),
        ("Kuendigung", ["/de.txt"]),
        ("Mul*", ["/de.txt"]),
        ("budg*", ["/Q3_BudgetForecast-final.v2.txt"]),
        ("계약서는", ["/ko.txt"]),
        ("申請を", ["/ja.txt"]),
        ("Heizkosten", ["/letter.txt"]),
        ("PO-77812", ["/whole.txt"]),
        ("harbour", ["/Harbour/dues.txt"]),
    ],
)
def test_what_a_query_finds(share, query, expected):
    assert share.search(query) == expected


@pytest.mark.parametrize(
    "query",
    [
        "running board",
        "inter",
        "mission",
        "national",
        "pot",
        "Kündigungsfrage",
        "Mietvertretung",
        "1.5",
        "1-5",
        "314",
        "東京大学",
    ],
)
def test_a_word_is_not_found_in_one_that_only_looks_like_it(share, query):
    assert share.search(query) == []


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("runs", "running"),
        ("she", "She"),
        ("fees", "fees"),
        ("全文検索", "全文検索"),
        ("needle", "needle"),
        ("wifi", "Wi-Fi"),
        ("Mueller", "Müller"),
        ("Schröder", "Schroeder"),
        ("Abrechnung", "Nebenkostenabrechnung"),
        ("nee*", "needle"),
        ("ลูกค้า", "ลูกค้า"),
        ("universi*", "University"),
    ],
)
def test_a_snippet_marks_the_match_wherever_it_is(share, query, marked):
    (hit,) = share.find(query, strict=True).hits

    assert [text for snippet in hit.snippets for text in snippet.marked_texts()] == [marked]


def test_a_common_word_is_marked_in_a_book_and_on_every_hit_of_a_long_page(rig, folder):
    """If the cluster cut the snippets, the book would keep it busy for minutes, and the search would fail."""
    folder.write("/book.txt", b"A ferry sails at dawn. " * 80_000)
    for number in range(24):
        folder.write(f"/{number}.txt", f"Ferry {number} is late.".encode())
    rig.add(folder, readers=["anyone"])
    rig.sync()

    for query in ("ferry", "frery"):
        hits = rig.find(query).hits
        assert [hit.snippets[0].marked_texts()[0].lower() for hit in hits] == ["ferry"] * 25
        assert all(hit.file.name.removesuffix(".txt") in ("book", *hit.snippets[0].text.split()) for hit in hits)


def test_no_mixture_of_scripts_and_signs_is_refused_as_a_text_or_as_a_query(rig, folder):
    pieces = [*"-_.,:;()'’/\\*\" \u0301\u00ad\u200c", "Wi", "fi", "ÄB", "l'", "12", "000", "カタ", "ｶﾞ", "漢字", "の"]
    pieces += ["한글", "ลูก", "عَقْد", "ß", "İ", "😀", "OR ", " -", "in:", "title:", "owner:", " the "]
    generator = random.Random(1)
    texts = ["a " + "".join(generator.choices(pieces, k=generator.choice([3, 30, 300]))) for _ in range(30)]
    for number, text in enumerate(texts):
        folder.write(f"/{number}.html", f'<html><meta charset="utf-8"><title>{text[:80]}</title><p>{text}'.encode())
    rig.add(folder, readers=["anyone"])
    rig.sync()

    assert set(rig.statuses().values()) == {"ok"}
    assert sum(rig.find(text, "ann@example.com").total for text in texts) > 0
