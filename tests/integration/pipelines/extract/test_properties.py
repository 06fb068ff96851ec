"""A file's title and common properties."""

import docx
import openpyxl
import pytest

from pipelines.extract.fields import public_fields
from tests.support.files import pdf, saved

SMALL = (10, "All vessels report to the harbour office before they leave, and again on their return.")
COVER = [(9, "Internal"), (24, "Rules of the"), (24, "harbour"), SMALL, (30, "Later and larger"), SMALL]


def workbook(title=None):
    book = openpyxl.Workbook()
    book.active.title, book.active["A1"], book.properties.title = "Fuel & oil", "diesel", title
    return saved(book)


@pytest.mark.parametrize(
    ("data", "name", "title"),
    [
        (saved(pdf(COVER, Title="Stored")), "rules.pdf", "Stored"),
        (saved(pdf(COVER, Title="Rules. Part 2")), "rules.pdf", "Rules. Part 2"),
        *(
            (saved(pdf(COVER, Title=repeat)), "rules.pdf", "Rules of the harbour")
            for repeat in ("", "x", "RULES", "rules.pdf", "Microsoft Word - rules.doc", "C:\\Office\\rules.docx")
        ),
        (saved(pdf([SMALL, SMALL])), "rules.pdf", "rules.pdf"),
        (workbook(), "costs.xlsx", "Fuel & oil"),
        (workbook("Costs of 2026"), "costs.xlsx", "Costs of 2026"),
        (b"\n=======\n  Minutes of the board \r\nPresent: all", "minutes.txt", "Minutes of the board"),
        (("港" * 40).encode(), "port.txt", "港" * 23),
        (b"<html><title>x</title><p>words", "page.html", "page.html"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_titles(extract, data, name, title):
    assert public_fields(extract(data), name)["title"] == title


def test_the_common_properties_have_fields_of_their_own(extract):
    (document := docx.Document()).add_paragraph("Alle Schiffe melden sich vor der Abfahrt im Hafenbüro. " * 9)
    core = document.core_properties
    core.author, core.subject, core.keywords, core.comments, core.category = "Office", "Rules", "a, b", "", "Notices"

    fields = public_fields(extract(saved(document)), "rules.docx")

    assert [fields[name] for name in ("author", "subject", "keywords", "language")] == ["Office", "Rules", "a, b", "de"]
    assert (fields["authored_at"], fields["page_count"]) == (core.created.isoformat(), 1)
    assert fields["description"] == fields["body"][:200].rstrip()
    assert "Notices" in fields["properties"]
    assert "tika" not in str(fields["properties"]).lower()
