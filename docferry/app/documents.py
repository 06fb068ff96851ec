"""Decides what a person is shown of a file that they may read."""

from dataclasses import dataclass, field, replace

from connectors.folder import FolderSettings
from docferry.app.users import User
from docferry.config import SourceConfig, network_path
from pipelines.extract.content import Content
from pipelines.extract.text.cleaning import one_line
from pipelines.index.search.highlights.snippet import Snippet
from pipelines.index.search.hits.hit import Hit
from pipelines.index.search.one_file import FoundFile
from sync.model.codec import decode
from sync.model.document import Document

MAX_TITLE_OFFSET = 20_000  # A title that is taken from the text stands on its first page.
# Staff see these in place of the stored reason, which can name programs and settings.
WHY_NO_TEXT = {
    "pending": "Waiting to be read",
    "truncated": "Only part of it is searched",
    "encrypted": "Needs a password, so only its name is searched",
    "too_large": "Too large to read, so only its name is searched",
    **dict.fromkeys(("unsupported", "restricted", "failed"), "Could not be read, so only its name is searched"),
}
NO_SUCH_FILE = "There is no such file, or it is not open to you. It may have been moved or deleted."


@dataclass(frozen=True)
class DocumentView:
    hit: Hit
    text: Snippet | None
    """The body as the ingest pipeline left it. None if there is none, or it is protected."""
    layout: str
    headings: frozenset[str]
    """To recognise the text's headings by. They are never shown, since a redaction of the body does not reach them."""
    is_protected: bool
    """It has text, but the file or its source forbids copying it, or docferry supplied its password."""
    needs_extraction: bool
    """It counts as protected only because it was read by a release that did not record this."""
    path_to_copy: str | None
    listed: Document = field(repr=False)
    """What the source said of it, for a download. Nothing in it is masked."""


def view_of(found: FoundFile, source: SourceConfig, user: User) -> DocumentView:
    listed, file = decode(found.stored), found.hit.file
    content = listed.result.content if listed.result else None
    is_protected = bool(found.body and (not listed.item.may_copy or not content or content.is_protected()))
    return DocumentView(
        _without_copies_of_the_text(found, content, "" if is_protected else found.stored.body or "")
        if content
        else found.hit,
        None if is_protected else found.body,
        content.layout if content else "",
        frozenset(content.headings if content else ()),
        is_protected,
        is_protected and listed.item.may_copy and content is not None and content.may_copy is None,
        _path_to_copy(source, file.path, user) if file.path == found.stored.path else None,
        listed,
    )


def _without_copies_of_the_text(found: FoundFile, content: Content, shown_text: str) -> Hit:
    """Leave out what was made from the text before the ingest pipeline saw it, and so escapes a redaction of it."""
    hit, file = found.hit, found.hit.file
    if not content.first("description"):
        file = replace(file, description=None)
    if content.status != "empty":
        file = replace(file, thumbnail=None)
    is_from_text = file.title == content.lead != content.first("title")
    if is_from_text and one_line(file.title) not in one_line(shown_text[:MAX_TITLE_OFFSET]):
        return replace(hit, file=replace(file, title=file.name), title=hit.name)
    return replace(hit, file=file)


def _path_to_copy(source: SourceConfig, path: str, user: User) -> str | None:
    """Only the operator is told where a folder source lies on this machine."""
    if source.network_path:
        return network_path.below(source.network_path, path)
    if isinstance(source.settings, FolderSettings) and not user.email:
        return f"{source.settings.path.resolve()}".rstrip("/") + path
    return None if source.is_custom else path
