"""Crawls of a scripted site, into an index in memory."""

import gzip
import threading
import time
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from connectors import Context, FileRefused, Notice, SourceError
from connectors.contract import read
from sync.model.placement import Placer
from sync.model.rules import Rules
from tests.support.memory_index import MemoryIndex
from tests.support.rig import connect
from tests.support.server import Reply, cut_short, hang_up
from tests.support.sources.web_servers import HTML, ScriptedSite, page, redirect, sitemap

FORM = "<form action=/login><input type=hidden name=csrf value=42><input name=user><input type=password name=pass>"
POLICY = "Everyone has thirty days of paid holiday in each year of their employment"


class Crawler:
    def __init__(self, site):
        self.site, self.index, self.bytes = site, MemoryIndex(Placer(fixed_readers=frozenset({"anyone"}))), {}

    def run(self, exclude=(), may_download=True, **settings):
        """Run a job, and return its warnings as one text."""
        self.site.requests.clear()
        self.site.downloads.clear()
        if settings.keys() & {"headers", "login_form"}:
            self.site.pages["/me"] = page("Signed  in as <b>docferry")
            settings["login_check"] = {"url": f"{self.site.url}/me", "text": "Signed in as docferry"}
        self.connector = connect(self.site, Context(excludes_file=Rules(exclude=exclude).excludes_file), **settings)
        with self.index.planning(self.connector, full=True, may_download=may_download) as plan:
            self.writes = len(plan)
            self.index.apply(plan)
        for item_id in self.index.fill():
            document = self.index.documents[item_id]
            self.bytes[document.place.path] = read(self.connector, document.item)
        return " ".join(self.index.notices)

    def found(self):
        return {
            one.place.path for one in self.index.documents.values() if not one.item.is_folder and one.audience.readers
        }

    def closed(self):
        return {one.place.path for one in self.index.documents.values() if one.item.closed}

    def why(self, target):
        return self.index.documents[f"skipped:{self.site.url}{target}"].item.barrier.reason


@pytest.fixture
def crawler(site):
    return Crawler(site)


@pytest.fixture
def crawled(site, crawler):
    site.pages = {
        "/": page("home", "a", "b"),
        "/a": page("first", "below"),
        "/b": page("second"),
        "/below": page("third"),
    }
    crawler.run()
    return crawler


ALL = {"/index.html", "/a", "/b", "/below"}


def test_every_kind_of_link_is_followed_once_and_not_again_while_nothing_changes(site, crawler):
    site.pages = {
        "/": page(
            "home", "a#top", "./a", "/%61?utm_source=x", f"{site.url}/x/../frames", "mailto:a@b.c", "http://[bad", "hub"
        ),
        "/a": page("a", "report.pdf", head='<base href="/files/"><meta http-equiv=refresh content="9; URL=\'/next\'">'),
        "/frames": '<frameset><frame src="left"></frameset>',
        "/left": '<iframe src="inner"></iframe><map><area href="mapped"></map><a rel="x NoFollow" href="never">',
        "/hub": page("hub", "behind", head='<meta name="ROBOTS" content="NOINDEX">'),
        "/files/report.pdf": Reply(200, b"%PDF", {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}),
        **{f"/{name}": page(name) for name in ("inner", "mapped", "next", "behind", "never")},
    }
    crawler.run()

    assert Counter(site.downloads) == Counter(site.pages.keys() - {"/never"})
    assert crawler.found() == site.pages.keys() - {"/", "/hub", "/never"} | {"/index.html"}
    site.pages["/files/report.pdf"] = lambda request: Reply(304 if request.headers["If-Modified-Since"] else 500)
    assert (crawler.run(), site.downloads, crawler.writes) == ("", [], 0)
    assert len(site.requests) == len(site.pages) - 1 + len(["robots.txt", "a missing page"])


def test_no_other_host_is_asked_or_sent_the_login(site, crawler):
    with closing(ScriptedSite()) as other:
        host, ours = (one.url.removeprefix("http://") for one in (other, site))
        tricks = [
            f"{other.url}/a",
            f"//{host}/b",
            f"http://{ours}@{host}/c",
            f"http://{host}\\@{ours}/d",
            f"\\\\{host}\\e",
        ]
        site.pages = {
            "/robots.txt": Reply(200, f"Sitemap: {other.url}/map.xml".encode()),
            "/": page("home", *tricks, "out", head=f'<link rel=canonical href="{other.url}/">'),
            "/out": redirect(f"{other.url}/f?token=secret"),
        }
        crawler.run(headers={"X-Key": "secret"}, username="zoë", password="secret")

    assert (other.requests, crawler.found()) == ([], {"/index.html"})
    assert all(one.headers["X-Key"] and one.headers["User-Agent"].startswith("docferry/") for one in site.requests)
    assert crawler.why("/out") == f"It redirects to {other.url}/f."


def test_several_hosts_are_top_folders_and_one_that_is_down_keeps_its_pages(site, crawler):
    with closing(ScriptedSite()) as other:
        site.pages, other.pages = {"/": page("one", "private/a")}, {"/": page("two")}
        both = {"start_urls": [site.url, other.url], "exclude": ["/private/"]}
        crawler.run(**both)
        other.fail("", hang_up)

        assert f"The pages of {other.url} stay" in crawler.run(**both)
    assert crawler.found() == {f"{one.url.removeprefix('http:/')}/index.html" for one in (site, other)}
    assert "/private/a" not in site.asked()


def test_robots_txt_is_obeyed_and_its_sitemaps_are_read(site, crawler):
    rules = (
        "\ufeffUser-agent: DocFerry\nDisallow: /p\nAllow: /public$\n\nUser-agent: *\nDisallow: /\nSitemap: /maps.xml"
    )
    site.pages = {
        "/robots.txt": Reply(200, rules.encode()),
        "/maps.xml": Reply(
            200, sitemap([f"{site.url}/map.gz", f"{site.url}/maps.xml", f"{site.url}/bad.xml"], "sitemap")
        ),
        "/map.gz": Reply(200, gzip.compress(sitemap([f"{site.url}/unlinked", f"{site.url}/private"]))),
        "/bad.xml": Reply(200, b"<urlset"),
        "/": page("home", "public"),
        **{f"/{name}": page(name) for name in ("public", "private", "unlinked")},
    }

    assert "bad.xml" in crawler.run()
    assert (crawler.found(), "/private" in site.asked()) == ({"/index.html", "/public", "/unlinked"}, False)
    assert "robots.txt" in crawler.why("/private")


@pytest.mark.parametrize(
    "answer",
    [
        Reply(404),
        Reply(410),
        page("second", head='<meta name="docferry" content="none">'),
        Reply(200, b"second", {"X-Robots-Tag": "max-snippet: 5, noindex"}),
        redirect("/a", 301),
    ],
)
def test_what_deletes_a_page(site, crawled, answer):
    site.pages["/b"] = answer
    crawled.run()

    assert (crawled.found(), crawled.closed()) == (ALL - {"/b"}, set())


def test_a_rule_deletes_and_a_lost_link_or_a_limit_does_not(site, crawled):
    site.pages["/"] = page("home")
    crawled.run(max_pages=1, max_depth=0)
    assert crawled.found() == ALL

    site.pages["/robots.txt"] = Reply(200, b"User-agent: *\nDisallow: /a")
    crawled.run(exclude=["/b"])
    assert crawled.found() == {"/index.html", "/below"}


@pytest.mark.parametrize("fault", [Reply(500), Reply(503), Reply(429), Reply(400), hang_up, cut_short])
def test_a_failing_page_loses_nothing_below_it(site, crawled, fault):
    site.pages |= {
        "/a": page("edited", "below"),
        "/below": page("third", "new"),
        "/new": page("fourth"),
        "/b": Reply(404),
    }
    site.fail(lambda request: request.path == "/a", fault)

    assert f"{site.url}/a" in crawled.run()
    assert (crawled.found(), b"first" in crawled.bytes["/a"]) == (ALL - {"/b"} | {"/new"}, True)


@pytest.mark.parametrize("after", [0, 3])
def test_a_site_that_is_down_stops_the_job_after_a_few_requests(site, crawler, after):
    site.pages = {"/": page("home", *map(str, range(100))), **{f"/{n}": page(f"word{n}") for n in range(100)}}
    crawler.run()
    site.fail("", Reply(503), after=after)

    with pytest.raises(SourceError, match="503"):
        crawler.run()
    assert len(set(site.asked())) < 20


@pytest.mark.parametrize(
    "answer", [Reply(401), Reply(403), redirect("/login?next=b"), redirect("http://sso.invalid/"), FORM]
)
def test_a_page_that_closes_under_a_working_login_has_no_readers_until_it_opens(site, crawled, answer):
    before, login = site.pages["/b"], {"headers": {"Cookie": "id=1"}}
    site.pages |= {"/b": answer, "/login?next=b": FORM}

    assert "can no longer open" in crawled.run(**login)
    assert (crawled.found(), crawled.closed()) == (ALL - {"/b"}, {"/b"})
    site.pages["/b"] = before
    crawled.run(**login)
    assert (crawled.found(), "/b" in site.downloads) == (ALL, False)


LAPSES = {
    "401": Reply(401),
    "404": Reply(404),
    "a form in place": FORM,
    "a notice in place": page("Please sign in"),
    "a redirect to a form": lambda request: FORM if request.path == "/login" else redirect(f"/login?to={request.path}"),
    "a redirect to a notice": lambda request: page("Sign in") if request.path == "/login" else redirect("/login"),
    "a redirect to another host": redirect("http://sso.invalid/"),
}


@pytest.mark.parametrize("after", [0, 4], ids=["before", "meanwhile"])
@pytest.mark.parametrize("lapse", LAPSES)
def test_a_lapsed_login_replaces_nothing(site, crawled, lapse, after):
    lapsed = ScriptedSite.__new__(ScriptedSite)
    lapsed.pages, lapsed.other, lapsed.downloads = {}, LAPSES[lapse], []
    site.fail("", lambda request, _: lapsed.answer(request), after=after)

    with pytest.raises(SourceError, match="nothing was changed"):
        crawled.run(headers={"Cookie": "id=1"})


def test_a_login_needs_a_check_and_a_site_that_closes_changes_nothing(site, crawled):
    with pytest.raises(ValueError, match="needs `login_check"):
        connect(site, headers={"Cookie": "id=1"})
    connect(site, headers={"Accept-Language": "de"})

    site.pages |= {"/": redirect("/login"), "/login": FORM}
    with pytest.raises(SourceError, match="sign-in form"):
        crawled.run()


def test_a_form_is_filled_in_and_nothing_signs_out_or_deletes(site, crawler):
    def log_in(request):
        is_right = request.form == {"csrf": "42", "user": "ferry", "pass": "secret"}
        return Reply(303, headers={"Location": "/", "Set-Cookie": "id=1"}) if is_right else FORM

    links = ("logout.php", "wiki?action=delete&id=1", "Special:UserLogout", "delete_post.php?id=1", "sql-delete.html")
    site.pages = {
        "/login": log_in,
        "/": lambda one: page("home", *links) if one.headers["Cookie"] else redirect("/login"),
    }
    site.pages |= {f"/{link}": page(link) for link in links}

    def run(**fields):
        crawler.run(login_form={"url": f"{site.url}/login", "fields": fields})

    run(**{"user": "ferry", "pass": "secret"})
    assert (crawler.found(), "/logout.php" in site.asked()) == ({"/index.html", "/sql-delete.html"}, False)
    with pytest.raises(SourceError, match="refuses the login"):
        run(**{"user": "ferry", "pass": "wrong"})
    with pytest.raises(SourceError, match=r"no field password\. It has csrf, pass, user"):
        run(password="secret")


def test_an_error_page_with_status_200_is_not_indexed(site, crawled):
    site.other = lambda request: page(f"Sorry, {request.path} was not found. Request {time.time_ns():x}")
    site.pages["/a"] = page("first", "below", "typo")
    del site.pages["/b"]
    crawled.run()

    assert (crawled.found(), crawled.closed()) == (ALL - {"/b"}, {"/b"})


def test_a_canonical_link_counts_only_where_that_page_is_alike(site, crawler):
    def naming(target, text):
        return page(text, head=f'<link rel="canonical" href="{target}">')

    site.pages = {
        "/": page(f"{POLICY} home", "print", "other", "faulty", "lost", "?sort=up", "index.html"),
        "/policy": naming("/policy", POLICY),
        "/print": naming("/policy", f"{POLICY} printed"),
        "/other": naming("/policy", "The canteen opens at noon"),
        "/faulty": naming("/", f"{POLICY} and something of its own"),
        "/lost": naming("/missing", POLICY),
    }
    site.pages["/?sort=up"] = site.pages["/index.html"] = site.pages["/"]
    crawler.run()
    assert crawler.found() == {"/index.html", "/policy", "/other", "/faulty", "/lost"}

    del site.pages["/policy"]
    crawler.run()
    assert b"printed" in crawler.bytes["/print"]


def test_a_redirect_is_followed_and_a_page_that_has_moved_keeps_its_text(site, crawled):
    site.pages |= {"/b": redirect("/c"), "/c": redirect("/d/", 301), "/d/": site.pages["/b"], "/a": redirect("/a")}
    crawled.run()

    assert (crawled.found(), crawled.closed()) == ({"/index.html", "/d/index.html", "/below"}, {"/a"})


def month(request):
    first = date(2026, 1, 1) + timedelta(days=31 * (number := int(request.query["month"])))
    days = (f"/calendar/day?on={first + timedelta(days=day)}" for day in range(7))
    return page(f"{first:%B %Y}", f"?month={number + 1}", f"?month={number - 1}", *days)


TRAPS = {
    "/calendar/?month=0": lambda one: month(one) if "month" in one.query else page(f"Nothing on {one.query['on']}"),
    "/calendar/1": lambda one: page(f"Day {one.path}", *(str(2 * int(one.path[10:]) + n) for n in (0, 1))),
    "/calendar/": lambda one: Reply(200, b"same") if ".txt" in one.path else page("again", "a/", "b/", "readme.txt"),
    "/calendar/shop": lambda one: page(
        f"{'x'.join(one.query)}",
        *(f"?{'&'.join(f'{key}=1' for key in sorted({*one.query} ^ {one_more}))}" for one_more in "abcdefghij"),
    ),
    "/calendar/x": lambda one: page(f"Visit {time.time_ns():x}", f"x?visit={time.time_ns():x}"),
}


@pytest.mark.parametrize("entrance", TRAPS)
def test_a_trap_ends_soon_is_reported_and_holds_back_no_deletion(site, crawled, entrance):
    site.other = lambda request: TRAPS[entrance](request) if request.path.startswith("/calendar/") else Reply(404)
    site.pages |= {"/": page("home", "a", "b", entrance), "/b": Reply(404)}

    for _ in range(3):
        assert "trap" in crawled.run()
        assert sum("/calendar/" in target for target in site.asked()) <= 72
    assert crawled.found() & ALL == ALL - {"/b"}


def test_listings_that_differ_only_in_their_numbers_are_no_trap(site, crawler):
    years, months = range(2000, 2010), range(1, 13)
    site.pages = {"/": page("Index", *(f"{year}/" for year in years))}
    for year in years:
        site.pages[f"/{year}/"] = page(f"Index of {year}", *(f"{one}/" for one in months))
        site.pages |= {f"/{year}/{one}/": page(f"Index of {year} {one}", "report.pdf") for one in months}
        site.pages |= {f"/{year}/{one}/report.pdf": Reply(200, f"{year} {one}".encode()) for one in months}

    assert (crawler.run(), len(crawler.found())) == ("", len(site.pages))


@pytest.mark.parametrize(("setting", "pages"), [({"max_depth": 3}, 4), ({"max_pages": 6}, 6)])
def test_the_limit_that_ends_a_crawl_is_named(site, crawler, setting, pages):
    site.pages = {"/" + "x" * n: page(f"word{n}", "x" * (n + 1)) for n in range(20)}

    assert f"`{next(iter(setting))}`" in crawler.run(**setting)
    assert len(crawler.found()) == pages


def test_a_page_that_is_made_for_each_visit_is_not_written_again(site, crawler):
    def restless(request):
        token = time.time_ns()
        head = f'<meta name="csrf-token" content="{token}"><script>var t = {token}</script><!-- {token} -->'
        return page(f'<input type=hidden value="{token}"><img src="a.png?{token}">steady', head=head)

    site.pages["/"] = restless
    crawler.run()
    crawler.run()

    assert (site.downloads, crawler.writes) == (["/"], 0)


def test_pages_with_the_same_validators_keep_their_own_text(site, crawler):
    def with_text(text):
        return Reply(200, text.encode(), HTML | {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})

    site.pages = {"/": page("home", "a", "b"), "/a": with_text("one")}
    crawler.run()
    site.pages |= {"/a": Reply(404), "/b": with_text("two")}
    crawler.run()

    assert b"two" in crawler.bytes["/b"]


def test_it_asks_for_two_pages_at_a_time_at_most(site, crawler):
    at_once, most, lock = [], [0], threading.Lock()

    def slow(request):
        with lock:
            at_once.append(request)
            most[0] = max(most[0], len(at_once))
        time.sleep(0.02)  # A slow site, on which requests would overlap.
        at_once.remove(request)
        return page(request.path)

    site.pages = {"/": page("home", *"abcdefgh"), **{f"/{name}": slow for name in "abcdefgh"}}
    crawler.run()
    assert most[0] <= 2


def test_it_waits_for_the_crawl_delay_before_each_page(site, crawler, monkeypatch):
    waits = []
    monkeypatch.setattr("connectors.web.site.time", SimpleNamespace(sleep=waits.append, monotonic=lambda: sum(waits)))
    site.pages = {"/": page("home", *"abcdefgh"), **{f"/{name}": page(name) for name in "abcdefgh"}}
    site.pages["/robots.txt"] = Reply(200, b"User-agent: *\nCrawl-delay: 5")

    crawler.run()

    assert waits[-9:] == [5] * 9


def test_while_one_thread_waits_out_the_delay_no_other_can_begin_to(site, monkeypatch):
    adapter, is_alone = connect(site, delay=5)._site._adapters[site.url], []
    clock = SimpleNamespace(sleep=lambda _: is_alone.append(adapter._starting.locked()), monotonic=lambda: 0)
    monkeypatch.setattr("connectors.web.site.time", clock)

    adapter.wait_for_turn()

    assert is_alone == [True]


def test_a_paused_crawl_downloads_nothing_but_deletes_and_closes(site, crawled):
    site.pages |= {"/": page("edited", "new"), "/new": page("new"), "/a": Reply(404), "/b": Reply(403)}

    crawled.run(may_download=False)

    assert (crawled.found(), "/new" in site.asked()) == ({"/index.html", "/below"}, False)
    assert b"home" in crawled.bytes["/index.html"]


def test_a_page_that_must_be_downloaded_again_is_refused_if_it_has_changed(site, crawled):
    item = crawled.index.documents[f"{site.url}/b"].item
    assert read(connect(site), item) == crawled.bytes["/b"]

    site.pages["/b"] = FORM
    with pytest.raises(FileRefused, match="changed"):
        read(connect(site), item)


def test_a_large_file_is_left_to_the_fill_and_a_download_has_its_own_name(site, crawler, monkeypatch):
    monkeypatch.setattr("connectors.web.fetch.MAX_SIZE", 1000)
    named = {
        "Content-Disposition": "attachment; filename*=UTF-8''Caf%C3%A9%2F1.txt",
        "Content-Type": "text/plain; charset=koi8-r",
    }
    site.pages = {
        "/": page("home", "big.bin", "get?id=1", "huge", "app"),
        "/big.bin": Reply(200, b"x" * 5000),
        "/get?id=1": Reply(200, "привет".encode("koi8-r"), named),
        "/huge": page("x" * 5000),
        "/app": "<script>draw()</script><div></div><noscript>Switch it on</noscript>",
    }

    assert "JavaScript" in crawler.run()
    assert (crawler.bytes["/big.bin"], crawler.bytes["/Café∕1.txt"].decode()) == (b"x" * 5000, "привет")
    assert crawler.index.documents[f"{site.url}/huge"].item.barrier.status == "too_large"


def test_check_stops_at_the_first_page_and_says_where_a_site_has_moved(site):
    site.pages = {"/": page("home", "a"), "/a": page("a")}
    lines = list(connect(site).check())
    assert (lines, any(isinstance(one, Notice) for one in lines), "/a" in site.asked()) == (
        [f"Opens {site.url}/"],
        False,
        False,
    )

    site.pages["/"] = redirect("https://www.example.invalid/", 301)
    with pytest.raises(SourceError, match=r"redirects to https://www\.example\.invalid/\. If the site has moved"):
        list(connect(site).check())


def test_noindex_in_the_header_of_an_unchanged_file_withdraws_it_until_it_goes(site, crawled):
    robots = {"X-Robots-Tag": "noindex"}
    before, site.pages["/b"] = (
        site.pages["/b"],
        lambda one: Reply(304 if one.headers["If-None-Match"] else 200, b"", robots),
    )
    crawled.run()
    assert crawled.found() == ALL - {"/b"}

    site.pages["/b"] = before
    crawled.run()
    assert crawled.found() == ALL


def test_pages_that_share_most_of_their_text_are_not_taken_for_each_other(site, crawler):
    def templated(name, head=""):
        words = [f"menu{n}" for n in range(400)] + [f"{name}{n}" for n in range(30)]
        return page(" ".join(words), head=f"<title>{name}</title>{head}")

    site.pages = {"/": page("home", "a", "b"), "/en/": templated("en"), "/b": templated("b")}
    site.pages["/a"] = templated("a", "<link rel=canonical href=/en/>".replace("/en/", '"/en/"'))
    crawler.run()
    site.pages["/b"] = redirect("/en/")
    crawler.run()

    assert ("/a" in crawler.found(), crawler.closed()) == (True, {"/b"})


def test_a_list_that_reads_the_same_on_each_page_is_no_trap_while_it_leads_to_new_pages(site, crawler):
    site.pages = {"/": page("home", "list?page=1")}
    for number in range(1, 31):
        more = [f"list?page={number + 1}"] * (number < 30)
        site.pages[f"/list?page={number}"] = page(f"Minutes {number}", *more, f"minutes/{number}")
        site.pages[f"/minutes/{number}"] = page(f"topic{number}", f"?oldid={number}")

    assert (crawler.run(), len(crawler.found())) == ("", len(site.pages))


def test_a_parameter_that_differs_for_each_visit_duplicates_nothing(site, crawler):
    site.pages["/"] = lambda _: page("home", f"topic?visit={time.time_ns()}")
    site.other = lambda request: page("a topic") if request.path == "/topic" else Reply(404)
    for _ in range(3):
        crawler.run()

    assert len(crawler.found()) == 2


def test_odd_headers_and_a_host_that_has_left_the_settings_stop_nothing(site, crawler):
    odd = {"Content-Disposition": "attachment; filename*0*=a; filename*=idna''a%ff", "ETag": "\xa01"}
    with closing(ScriptedSite()) as other:
        site.pages = {
            "/": page("home", "odd", "a", "bare"),
            "/odd": Reply(200, b"text", odd),
            "/a": page("a", other.url),
        }
        site.pages["/bare"] = Reply(200, page("x", head="<meta name=robots content=noindex>").encode())
        crawler.run(start_urls=[site.url, other.url])
    site.pages["/a"] = Reply(500)
    crawler.run()

    assert len(crawler.found()) == 3


def test_a_sitemap_overrides_what_is_avoided_and_ordinary_words_are_not_avoided(site, crawler):
    links = ("blog-outreach", "design-office/", "trash-collection/", "policy.pdf?rev=3fa9", "wiki?oldid=1")
    site.pages = {"/": page("home", *links), **{f"/{link}": page(link) for link in links}}
    site.pages |= {"/map": Reply(200, sitemap([f"{site.url}/wiki?oldid=1"])), "/a.pdf": Reply(200, b"%PDF")}
    site.pages["/blog-outreach"], site.other = page("blog", "a.pdf"), Reply(200, {"error": "missing"})
    for _ in range(2):
        crawler.run(headers={"Cookie": "id=1"}, sitemaps=f"{site.url}/map")
        assert len(crawler.found()) == len(links) + 2
        site.pages["/map"] = Reply(500)
