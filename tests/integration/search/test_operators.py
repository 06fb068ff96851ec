"""Phrases, exclusions, OR, prefixes, field operators, sorting and pasted paths."""

import pytest

pytestmark = pytest.mark.xdist_group("operators")  # They share one index.

ANN = "ann@example.com"
FILES = {
    "/HR/Policies/leave.txt": "Universal leave rules. Final version.",
    "/HR/Policies/Team notes/draft plan.txt": "University leave, first drafts. A third-party audit.",
    "/HR/pay.html": '<html><title>Pay scales</title><meta name="author" content="Ann Lee"><p>Salary and leave.',
    "/Fleet/Policies/leave.txt": "Shore leave. Note:urgent.\nSee the pay scales.",
    "/Fleet/list.html": '<html><title>Crew</title><meta name="author" content="Joanne Leeds"><p>Names, no leave.',
    "/leave.txt": "Leave at the top.",
}
LEAVE, DRAFT, PAY, SHORE, CREW, TOP = FILES
CHANGED = dict(
    zip(FILES, ["2020-01-01", "2026-07-31", "2026-08-01", "2023-01-01", "2024-01-01", "2021-01-01"], strict=True)
)


def found(rig, query, email=None, **options):
    return {hit.file.path for hit in rig.find(query, email, **options).hits}


@pytest.mark.parametrize("email", [None, ANN])
@pytest.mark.parametrize(
    ("query", "paths"),
    [
        ('"universal"', {LEAVE}),
        ("“leave rules”", {LEAVE}),
        ('"leave rule"', set()),
        ('"third party audit"', {DRAFT}),
        ('what are the "leave rules" for a university', {LEAVE}),
        ("leave -draft -shore -names", {LEAVE, PAY, TOP}),
        ('leave -"first drafts" -type:html -in:Fleet', {LEAVE, TOP}),
        ("-leave", set()),
        ("salary OR shore", {PAY, SHORE}),
        ('rules OR "first drafts" OR salary type:txt', {LEAVE, DRAFT}),
        ("universit*", {DRAFT}),
        ("sal* leave", {PAY}),
        ("third-par*", {DRAFT}),
        ("type:HTML", {PAY, CREW}),
        ("type:web salary", {PAY}),
        ("source:files shore", {SHORE}),
        ("source:other shore", set()),
        ("owner:ann", {PAY}),
        ('owner:"joanne leeds"', {CREW}),
        ("title:scale", {PAY}),
        ("title:sca*", {PAY}),
        ("HR/Policies", {LEAVE, DRAFT}),
        ("leave in:policies", {LEAVE, DRAFT, SHORE}),
        ("in:HR/Policies", {LEAVE, DRAFT}),
        ("in:/Policies", set()),
        ('in:"team notes"', {DRAFT}),
        ("in:notes", set()),
        ("after:2026-07-31", {DRAFT, PAY}),
        ("before:2026-08-01 after:2024", {DRAFT, CREW}),
        ("note:urgent", {SHORE}),
        ('shore "leave', {SHORE}),
        ("OR shore OR", {SHORE}),
        ("shore before:soon", {SHORE}),
    ],
)
def test_what_a_query_finds(share, query, paths, email):
    assert found(share, query, email) == paths


def test_sorting_by_date_puts_the_newest_first(share):
    assert [hit.file.path for hit in share.find("leave", sort="date").hits] == [PAY, DRAFT, CREW, SHORE, TOP, LEAVE]


@pytest.mark.parametrize(
    "pasted",
    [
        "HR/Policies/leave.txt",
        "/hr/policies/LEAVE.TXT",
        "{root}/HR/Policies/leave.txt",
        "file://{root}/HR/Policies/leave.txt",
        r"S:\HR\Policies\leave.txt",
        r'"\\server\share\HR\Policies\leave.txt"',
        r"\\server\HR\Policies\leave.txt",
        "files:/HR/Policies/leave.txt",
    ],
)
def test_a_pasted_path_finds_just_its_file(share, pasted):
    query = pasted.replace("{root}", str(share.folder.find("/")))

    assert found(share, query) == found(share, query, ANN) == found(share, query, strict=True) == {LEAVE}


@pytest.mark.parametrize("pasted", [r"P:\Team notes\draft plan.txt", r"/mnt/HR/Policies/Team\ notes/draft\ plan.txt"])
def test_a_pasted_path_may_have_spaces_and_start_below_the_sources_top(share, pasted):
    assert found(share, pasted, ANN) == {DRAFT}


def test_a_closed_folders_name_matches_only_within_a_files_whole_path(rig, folder):
    folder.write(letter := "/Staff/Dismissals/Autumn/letter.txt", b"words")
    folder.write("/Staff/Dismissals/closed.txt", b"words")
    folder.write(twin := "/Other/Autumn/letter.txt", b"twin")
    modes = {"/": 0o755, "/Staff": 0o755, "/Staff/Dismissals": 0o711, "/Staff/Dismissals/closed.txt": 0o600}
    for path, mode in modes.items():
        folder.find(path).chmod(mode)
    rig.add(folder, url="https://files.example.com/share")
    rig.sync()

    whole = [letter, rf"S:{letter}".replace("/", "\\"), f"https://files.example.com/share{letter}"]
    for query in (*whole, "in:Autumn words", "in:Staff"):
        assert found(rig, query, ANN, strict=True) == {letter}, query
    guesses = ["in:Dismissals", "in:Dismissals/Autumn", "Dismissals/Autumn/letter.txt", "dismissals", "dismis*"]
    for query in (*guesses, "/Staff/Dismissals/closed.txt", '"Staff Dismissals"'):
        assert found(rig, query, ANN, strict=True) == set(), query
    right, wrong = (found(rig, rf"\\x\{name}\Autumn\letter.txt", ANN) for name in ("Dismissals", "Okapi"))
    assert right == wrong == {letter, twin}
    assert found(rig, "words -in:Dismissals -dismissals", ANN) == {letter}
    assert rig.find("words dismissals", ANN).hits[0].missing == ["dismissals"]


def test_any_link_to_a_cloud_file_finds_it_for_its_readers(rig, cloud):
    cloud.write("/Plans/a b.txt", b"alpha")
    cloud.share("/Plans", ANN)
    rig.add(cloud)
    rig.sync()
    link = rig.files()["/Plans/a b.txt"]["url"]

    assert [found(rig, link, email) for email in (ANN, "bob@example.com")] == [{"/Plans/a b.txt"}, set()]
