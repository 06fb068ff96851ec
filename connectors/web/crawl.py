"""One crawl: along the links from the start addresses and sitemaps, then to each indexed page that was not reached."""

import sqlite3
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from connectors import Checkpoint, Context, Event, LastScan, Notice, SourceError
from connectors.toolkit.spool import Spool
from connectors.web import notices
from connectors.web.answers import Answer, Page
from connectors.web.fetch import PAUSED, fetch
from connectors.web.frontier import Frontier, Link
from connectors.web.hosts import Host
from connectors.web.items import Items
from connectors.web.login import REMEDY, Login
from connectors.web.parsers import sitemaps
from connectors.web.parsers.unwanted import reason_to_avoid
from connectors.web.settings import WebSettings
from connectors.web.site import MAX_REDIRECTS, Site
from connectors.web.traps import Traps
from connectors.web.urls import origin_of
from connectors.web.verdicts import Verdicts

BATCH_SIZE = 8
MAX_LIMITED_RECORDS = 100
DISALLOWED = Answer(kind="forbidden", reason="The site's robots.txt disallows it.")


class Crawl:
    """Answers are handled in the order of their links, so the same site always gives the same result."""

    def __init__(
        self,
        settings: WebSettings,
        site: Site,
        login: Login,
        spool: Spool,
        context: Context,
        last: LastScan,
        db: sqlite3.Connection,
    ) -> None:
        self._settings = settings
        self._site = site
        self._login = login
        self._spool = spool
        self._context = context
        self._last = last
        self._items, self._frontier, self._traps = Items(site.urls, last), Frontier(db), Traps(db)
        self._notices = notices.Notices()
        self._hosts: dict[str, Host] = {}
        self._verdicts = Verdicts(
            self._items, self._frontier, self._hosts, self._notices, self._is_admitted, has_login=settings.has_login
        )
        self._starts = site.urls.resolve_each(settings.start_urls)
        self._asked = 0

    def run(self) -> Iterator[Event]:
        self._open_hosts()
        for item in self._last:  # So that of two addresses of one page, the indexed one stays.
            if not item.is_folder:
                self._frontier.original(item.id, item.version)
        yield from self._visit_front_page()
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

    def _visit_front_page(self) -> Iterator[Event]:
        """Follow the first start address to its page. If that shuts us out, the job must change nothing."""
        url: str | None = next(iter(self._starts), None)
        for _ in range(MAX_REDIRECTS):
            if not url or self._frontier.answer(url):
                return
            self._frontier.add(link := Link(url, is_start=True))
            self._asked += 1
            answer = self._answer_without_asking(link) or self._ask(url, self._items.stored_page(url))
            if problem := _sign_of_being_shut_out(answer, was_redirected=url != self._starts[0]):
                raise SourceError(f"Cannot open {self._starts[0]}, so nothing was changed. {problem}")
            yield from self._handle(link, answer)
            url = answer.target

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
                answers: dict[Link, Answer | Future[Answer]] = {}
                for link in filter(self._is_allowed_by_rules, links):
                    if limit := self._limit_against(link):
                        yield from self._leave_out(link, limit)
                    elif answer := self._answer_without_asking(link):
                        answers[link] = answer
                    else:
                        self._asked += 1
                        answers[link] = threads.submit(self._ask, link.url, self._items.stored_page(link.url))
                for link, outcome in answers.items():
                    yield from self._handle(link, outcome if isinstance(outcome, Answer) else outcome.result())

    def _is_allowed_by_rules(self, link: Link) -> bool:
        return link.is_start or not any(map(self._context.excludes_file, self._site.urls.paths(link.url)))

    def _is_admitted(self, url: str) -> bool:
        path = "/".join(["", *self._site.urls.names(url)])
        return self._is_allowed_by_rules(Link(url)) and not self._context.skips_file(path)

    def _limit_against(self, link: Link) -> str | None:
        """The limits only keep new pages out. One that is indexed is always asked for, so no limit deletes."""
        limits = {
            notices.TRAP: self._settings.detect_traps and self._traps.leads_into_one(link),
            notices.TOO_DEEP: link.depth > self._settings.max_depth,
            notices.TOO_MANY: self._asked >= self._settings.max_pages,
        }
        return None if self._items.is_indexed(link.url) else next(filter(limits.get, limits), None)

    def _leave_out(self, link: Link, limit: str) -> Iterator[Event]:
        self._notices.add(limit, link.url)
        if self._notices.count(limit) <= MAX_LIMITED_RECORDS:
            yield from self._items.skipped(link.url, notices.LIMITS[limit])

    def _answer_without_asking(self, link: Link) -> Answer | None:
        host = self._hosts[origin_of(link.url)]
        if host.outage or not host.robots:
            return Answer(kind="failed", reason=host.outage or "")
        if not host.robots.allows(link.url):
            return DISALLOWED
        if link.depth and (reason := reason_to_avoid(link.url, is_signed_in=self._settings.has_login)):
            return Answer(kind="failed" if self._items.is_indexed(link.url) else "forbidden", reason=reason)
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
        if link.is_start and answer.kind in ("gone", "forbidden", "failed") and answer != PAUSED:
            yield Notice(f"Cannot crawl from {link.url}. {answer.reason}")
        if not must_wait:
            yield from self._verdicts.events(link, answer)

    def _add_links(self, link: Link, answer: Answer) -> None:
        if answer.target:
            self._frontier.add(Link(answer.target, link.depth + 1, link.from_repeat))
        # A page that fails still leads where it did, so that nothing below it is lost.
        if not (page := self._items.stored_page(link.url) if answer.kind == "failed" else answer.page):
            return
        patterns = self._traps.patterns_if_repeat(link, page)
        for url in self._site.urls.on_our_hosts(filter(None, (page.canonical, *page.links))):
            self._frontier.add(Link(url, link.depth + 1, patterns))


def _sign_of_being_shut_out(answer: Answer, *, was_redirected: bool) -> str | None:
    if answer.is_redirect and not answer.target:
        return (
            f"{answer.reason} If the site has moved there, put that into `start_urls`. If that is a sign-in: {REMEDY}"
        )
    if was_redirected and answer.page and answer.page.has_password_field:
        return f"It leads to a sign-in form. {REMEDY}"
    return f"{answer.reason} {REMEDY}" if answer.kind == "denied" else None
