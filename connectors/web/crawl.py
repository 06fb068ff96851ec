"""One crawl: along the links from the start addresses and sitemaps, then to each indexed page that was not reached."""

import re
import sqlite3
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from connectors import Checkpoint, Event, LastScan, Notice, SourceError
from connectors.toolkit.spool import Spool
from connectors.web import notices, sitemaps
from connectors.web.answers import Answer, Page
from connectors.web.fetch import PAUSED, fetch
from connectors.web.frontier import Frontier, Link
from connectors.web.hosts import Host
from connectors.web.items import Items
from connectors.web.login import REMEDY, Login
from connectors.web.settings import WebSettings
from connectors.web.site import MAX_REDIRECTS, Site
from connectors.web.traps import Traps, is_a_document
from connectors.web.urls import names_on_host, origin_of
from connectors.web.verdicts import LOOKS_MISSING, Verdicts

BATCH_SIZE = 8
# A signed-in crawler must not follow these, and many sites act on a mere GET.
ACTION = re.compile(
    r"[/=?&]((do)?(log|sign)[-_]?(out|off)|delete|remove|edit|trash)(\.\w+)?(?=$|[/?&=])", re.IGNORECASE
)
IS_AN_ACTION = Answer(kind="forbidden", reason="It looks like a link that signs out, edits or deletes.")
DISALLOWED = Answer(kind="forbidden", reason="The site's robots.txt disallows it.")


class Crawl:
    """Answers are handled in the order of their links, so the same site always gives the same result."""

    def __init__(
        self,
        settings: WebSettings,
        site: Site,
        login: Login,
        spool: Spool,
        excludes: Callable[[str], bool],
        last: LastScan,
        db: sqlite3.Connection,
    ) -> None:
        self._settings = settings
        self._site = site
        self._login = login
        self._spool = spool
        self._excludes = excludes
        self._last = last
        self._items, self._frontier, self._traps = Items(site.urls, last), Frontier(db), Traps(db)
        self._notices = notices.Notices()
        self._hosts: dict[str, Host] = {}
        self._verdicts = Verdicts(self._items, self._frontier, self._hosts, self._notices, has_login=settings.has_login)
        self._starts = site.urls.resolve_each(settings.start_urls)
        self._asked = 0

    def run(self) -> Iterator[Event]:
        self._open_hosts()
        front_page = yield from self._visit_front_page()
        yield from self._add_starts()
        yield from self._follow_links()
        for item in self._last:
            if not item.is_folder and self._site.urls.resolve(item.id) == item.id:
                self._frontier.add(Link(item.id, self._settings.max_depth // 2, is_linked=False))
        yield from self._follow_links()
        for link, answer in self._frontier.deferred():
            yield from self._verdicts.events(link, answer)
        self._raise_if_all_are_down()
        for origin, host in self._hosts.items():
            if host.outage:
                yield Notice(f"The pages of {origin} stay as they are. {host.outage}")
        # Nothing is written before the checkpoint, so a login that has lapsed meanwhile replaces nothing.
        self._login.confirm()
        if front_page and self._settings.has_login and not self._settings.login_check:
            self._confirm_still_open(*front_page)
        yield from self._notices
        yield Checkpoint()

    def _open_hosts(self) -> None:
        self._login.sign_in(anew=True)
        self._login.confirm()
        for origin in self._site.urls.origins:
            self._hosts[origin] = host = Host(self._site, origin, obey_robots_txt=self._settings.obey_robots_txt)
            if self._last.may_download:
                host.probe()
        self._raise_if_all_are_down()

    def _raise_if_all_are_down(self) -> None:
        if all(host.outage for host in self._hosts.values()):
            raise SourceError(" ".join(host.outage or "" for host in self._hosts.values()))

    def _visit_front_page(self) -> Generator[Event, None, tuple[str, Page] | None]:
        """Follow the first start address to its page, and return that. Raise if it shows that we are shut out."""
        url: str | None = next(iter(self._starts), None)
        for _ in range(MAX_REDIRECTS):
            if not url or self._frontier.answer(url):
                return None
            self._frontier.add(link := Link(url, is_start=True))
            self._asked += 1
            answer = self._answer_without_asking(link) or self._ask(url, self._items.stored_page(url))
            if not self._settings.login_check and (problem := self._sign_of_being_shut_out(link, answer)):
                raise _shut_out(self._starts[0], problem, answer)
            yield from self._handle(link, answer)
            if answer.page:
                return url, answer.page
            url = answer.target
        return None

    def _sign_of_being_shut_out(self, link: Link, answer: Answer) -> str | None:
        if answer.is_redirect and not answer.target:
            return answer.reason
        if answer.page and answer.page.has_password_field and link.url != self._starts[0]:
            return "It leads to a sign-in form."
        before = self._items.stored_page(link.url) if self._items.is_indexed(link.url) else None
        has_changed = before and not (answer.page and answer.page.version == before.version)
        if self._settings.has_login and has_changed and self._hosts[origin_of(link.url)].says_it_is_missing(answer):
            return f"{LOOKS_MISSING} If that is as it should be, set `login_check`."
        return self._verdicts.reason_to_close(link, answer)

    def _confirm_still_open(self, url: str, before: Page) -> None:
        answer, _ = fetch(self._site, url, before, may_download=self._last.may_download)
        host, has_changed = self._hosts[origin_of(url)], answer.page and answer.page.version != before.version
        if has_changed:
            host.probe()
        is_replaced = has_changed and host.says_it_is_missing(answer)
        if answer.is_redirect or is_replaced or self._verdicts.reason_to_close(Link(url, is_start=True), answer):
            raise SourceError(f"The login lapsed during the crawl, so nothing was changed. {REMEDY}")

    def _add_starts(self) -> Iterator[Notice]:
        for start in self._starts:
            self._frontier.add(Link(start, is_start=True))
        named = self._site.urls.resolve_each(self._settings.sitemaps)
        named += (url for host in self._hosts.values() if host.robots for url in host.robots.sitemaps)
        reachable = (url for url in named if not self._hosts[origin_of(url)].outage)
        for found in sitemaps.pages_in(self._site, reachable) if self._last.may_download else ():
            if isinstance(found, Notice):
                yield found
            else:
                self._frontier.add(Link(found))

    def _follow_links(self) -> Iterator[Event]:
        with ThreadPoolExecutor(min(self._settings.concurrency * len(self._hosts), BATCH_SIZE)) as threads:
            while links := self._frontier.take(BATCH_SIZE):
                answers = {link: self._answer_without_asking(link) for link in filter(self._is_wanted, links)}
                asked = {
                    link: threads.submit(self._ask, link.url, self._items.stored_page(link.url))
                    for link, answer in answers.items()
                    if not answer
                }
                for link, answer in answers.items():
                    yield from self._handle(link, answer or asked[link].result())

    def _is_wanted(self, link: Link) -> bool:
        """The limits only keep new pages out. One that is indexed is always asked for, so no limit deletes."""
        paths = {"/".join(["", *names]) for names in (self._site.urls.names(link.url), names_on_host(link.url))}
        if not link.is_start and any(map(self._excludes, paths)):
            return False
        limits = {
            notices.TRAP: link.from_repeat and self._traps.leads_into_one(link.url, link.from_repeat),
            notices.TOO_DEEP: link.depth > self._settings.max_depth,
            notices.TOO_MANY: self._asked >= self._settings.max_pages,
        }
        if (limit := next(filter(limits.get, limits), None)) and not self._items.is_indexed(link.url):
            self._notices.add(limit, link.url)
            return False
        self._asked += 1
        return True

    def _answer_without_asking(self, link: Link) -> Answer | None:
        host = self._hosts[origin_of(link.url)]
        if host.outage or not host.robots:
            return Answer(kind="failed", reason=host.outage or "")
        if not host.robots.allows(link.url):
            return DISALLOWED
        if self._settings.has_login and not link.is_start and ACTION.search("?".join(urlsplit(link.url)[2:4])):
            return IS_AN_ACTION
        return None if self._last.may_download or self._items.is_indexed(link.url) else PAUSED

    def _ask(self, url: str, earlier: Page | None) -> Answer:
        """This runs in several threads, so it must not use the database."""
        answer, body = fetch(self._site, url, earlier, may_download=self._last.may_download)
        if answer.target == url:  # It has only set a cookie.
            answer, body = fetch(self._site, url, earlier, may_download=self._last.may_download)
        if (page := answer.page) and body is not None and not (page.noindex or (earlier and earlier.hash == page.hash)):
            self._spool.put(page.version, body)
        return answer

    def _handle(self, link: Link, answer: Answer) -> Iterator[Event]:
        self._hosts[origin_of(link.url)].note(has_failed=answer.kind == "failed" and answer != PAUSED)
        self._frontier.record(link.url, answer, is_deferred=(must_wait := self._verdicts.must_wait(link, answer)))
        if not self._verdicts.reason_to_close(link, answer):
            self._add_links(link, answer)
        if link.is_start and answer.kind in ("gone", "forbidden"):
            yield Notice(f"The start address {link.url} is not indexed. {answer.reason}")
        if not must_wait:
            yield from self._verdicts.events(link, answer)

    def _add_links(self, link: Link, answer: Answer) -> None:
        if answer.target:
            self._frontier.add(Link(answer.target, link.depth + 1, link.from_repeat))
        # A page that fails still leads where it did, so that nothing below it is lost.
        if not (page := self._items.stored_page(link.url) if answer.kind == "failed" else answer.page):
            return
        is_repeat = self._settings.detect_traps and page.is_html and self._traps.has_seen(page.template)
        is_repeat = is_repeat and not any(is_a_document(url) and not self._frontier.has(url) for url in page.links)
        if is_repeat and link.from_repeat:
            self._traps.count_repeat(link.url, link.from_repeat)
        for url in filter(None, (page.canonical, *page.links)):
            self._frontier.add(Link(url, link.depth + 1, page.template if is_repeat else None))


def _shut_out(url: str, problem: str, answer: Answer) -> SourceError:
    elsewhere = "If the site has moved there, put that address into `start_urls`. " * (
        answer.is_redirect and not answer.target
    )
    return SourceError(f"Cannot open {url}, so nothing was changed. {problem} {elsewhere}{REMEDY}")
