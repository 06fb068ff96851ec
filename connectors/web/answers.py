"""What asking for an address can show."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel


class Page(BaseModel, frozen=True):
    """The facts of a page or a linked file. It is an item's `memo`, so the names of these fields are stored."""

    fingerprint: str
    """Of the settings that decided its links."""
    etag: str | None = None
    last_modified: str | None = None
    is_unsettled: bool = False
    """Its validators prove nothing yet: it came in the second of its last change, and could change again in that."""
    version: str
    hash: str | None = None
    """None for a file that is too large to download during a crawl."""
    size: int | None = None
    mime_type: str | None = None
    file_name: str | None = None
    updated_at: AwareDatetime | None = None
    noindex: bool = False

    is_html: bool = False
    links: tuple[str, ...] = ()
    canonical: str | None = None
    sketch: str = ""
    template: str = ""
    """A hash of its text without any number or date, which the pages of a calendar share."""
    gist: str = ""
    """As `template`, but also without the words of its own address, which an error page may repeat."""
    title_hash: str = ""
    has_password_field: bool = False
    needs_javascript: bool = False

    @property
    def conditions(self) -> dict[str, str]:
        """The headers that make the server answer 304 if the page is unchanged."""
        if self.is_unsettled:
            return {}
        if self.etag:
            return {"If-None-Match": self.etag}
        return {"If-Modified-Since": self.last_modified} if self.last_modified else {}


class Answer(BaseModel, frozen=True):
    kind: Literal["page", "moved", "redirected", "gone", "denied", "failed", "forbidden"]
    """`moved` is for good and `redirected` for now. A `forbidden` address was not asked for."""
    reason: str = ""
    """For any but a page, what `explain` says of it."""
    page: Page | None = None
    target: str | None = None
    """Where a redirect leads, if that is within the site."""

    @property
    def is_redirect(self) -> bool:
        return self.kind in ("moved", "redirected")
