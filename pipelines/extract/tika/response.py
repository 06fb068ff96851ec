"""Interprets Tika's response to a file: a list of records, each with metadata and XHTML.

Tika answers HTTP 200 even when it could not parse a file, and says so only in these records.
"""

import html
import re
from collections import defaultdict

from pipelines.default_excludes import is_secret
from pipelines.extract.result import Member, ParseResult, Problem, Record
from pipelines.extract.text import text_layer
from pipelines.extract.text.cleaning import one_line
from pipelines.extract.tika.client import FAILURE
from pipelines.extract.tika.pool import MAX_MEMBERS

MAX_NESTING = 10
BINARY = "application/octet-stream"
PDF = "application/pdf"
WORKBOOK = re.compile(r"ms-excel|spreadsheet|apple\.numbers")
HAS_CELL_VALUES = re.compile(r"ms-excel|spreadsheetml\.|opendocument\.spreadsheet")
TYPESET = re.compile(r"/pdf$|xps")
IWORK = re.compile(r"vnd\.apple\.\w+\.1\d$")  # Tika adds the year of the format, from 2013 on.
IWORK_INDEX = re.compile(r"[^/]+\.(?:pages|numbers|key)/Index(?:\.zip|/Document\.iwa)")
OOXML = re.compile(r"openxmlformats|macroenabled|x-tika-ooxml$")
NO_PARSER = "org.apache.tika.parser.EmptyParser"
LOCKED = "EncryptedDocumentException"
MEMBER_FAILURE = "X-TIKA:EXCEPTION:embedded_exception"
STREAM_FAILURE = "X-TIKA:EXCEPTION:embedded_stream_exception"
MEMBER_LIMIT_REACHED = "X-TIKA:EXCEPTION:embedded_resource_limit_reached"
TEXT_LIMIT_REACHED = "X-TIKA:EXCEPTION:write_limit_reached"
# People search for these in a member, as for its text. Its other properties would drown those of the file itself.
MEMBER_PROPERTIES = ("dc:creator", "dc:subject", "dc:description", "Message-To", "Message-Cc", "Message:From-Email")
NEEDS_A_PASSWORD = Problem("encrypted", "The file needs a password.")
SECRET_MEMBER = "A file inside it was left out, since it is named like a secret, such as .env."
TOO_DEEP = f"Files nested more than {MAX_NESTING} archives or attachments deep were not read."

# A program wrote Tika's XHTML, so its tags are regular even where it is cut off.
TAG = re.compile(r"<[^>]*>")
END_OF_BLOCK = re.compile(r"</(?:h[1-6]|p|div|li|table|tr)>(?!\n)|<br ?/>")
# A comment or a text box begins in the middle of its cell or paragraph.
START_OF_BLOCK = re.compile(r"<(?<=\S<)(?<!<td><)(?=(?:h[1-6]|p|div|li|table)\b)")
PAGE = '<div class="page">'
END_OF_PAGE = re.compile("</?div")  # After it come the page's comments, or the document's bookmarks.
HEADING = re.compile(r"<h[1-6]\b[^>]*(?<!/)>(.{1,1000}?)</h[1-6]>", re.DOTALL)
FIRST_SHEET = re.compile(r'\s*<div[^>]*?(?: name="([^"]+)"|><(?:h1|div)>([^<]+)<)')


def to_result(records: list[Record], depth: int) -> ParseResult:
    """Turn Tika's records of a file into a result. `depth` is how many archives or mails the file lies within."""
    own, markup = records[0], _markup(records[0])
    within_depth = [record for record in records[1:] if depth + depth_of(record) <= MAX_NESTING]
    result = ParseResult(
        type_of(own),
        _repaired_text(own),
        _members(within_depth),
        {name: values(own, name) for name in own},
        page_faults=page_faults(own),
        has_locked_members=has_locked_members(own),
    )
    if WORKBOOK.search(result.mime_type):
        result.lead = _first_sheet(markup)
    else:
        result.headings = _headings(markup)
    if result.mime_type == "application/mbox" and len(result.members) == 1:  # Many programs save a single mail so.
        mail = result.members[0].records[0]
        result.properties = {name: values(mail, name) for name in mail}
    result.problem = _problem(own, result)
    if any(map(holds_secrets, within_depth)):
        result.note = SECRET_MEMBER
    if any(MEMBER_LIMIT_REACHED in record for record in records):
        result.mark_truncated(f"Only the first {MAX_MEMBERS:,} files inside it were read.")
    if len(within_depth) < len(records) - 1:
        result.mark_truncated(TOO_DEEP)
    return result


def values(record: Record, name: str) -> list[str]:
    """The values of one key of a record, always as a list."""
    value = record.get(name, [])
    return value if isinstance(value, list) else [value]


def type_of(record: Record) -> str:
    return (values(record, "Content-Type") or [BINARY])[0].partition(";")[0]


def name_of(record: Record) -> str:
    return "".join(values(record, "resourceName")[:1])


def depth_of(record: Record) -> int:
    return int(record.get("X-TIKA:embedded_depth", 0))


def has_no_parser(record: Record) -> bool:
    return NO_PARSER in values(record, "X-TIKA:Parsed-By")


def is_locked(record: Record) -> bool:
    """Whether a member needs a password, or holds members that do."""
    return LOCKED in str(record.get(MEMBER_FAILURE)) or has_locked_members(record)


def has_locked_members(record: Record) -> bool:
    return LOCKED in str(record.get(STREAM_FAILURE))


def _damage(records: list[Record]) -> str | None:
    """Describe the first of these members that Tika failed on, if there is one."""
    for record in records:
        # A picture has no text to lose.
        if MEMBER_FAILURE in record and not is_locked(record) and not type_of(record).startswith("image/"):
            return f"The file {name_of(record)[:200]} inside it may be damaged: {cause(record[MEMBER_FAILURE])}"
    return None


def forbids_copying(record: Record) -> bool:
    """Whether it is a PDF whose author does not let its text be copied."""
    return "false" in values(record, "access_permission:extract_content")


def is_preview(record: Record) -> bool:
    """Whether a member is only the thumbnail that a document keeps of itself."""
    return record.get("embeddedResourceType") == "THUMBNAIL"


def holds_secrets(record: Record) -> bool:
    """Whether a member is named like a secret, such as `.env`."""
    return any(map(is_secret, (*values(record, "X-TIKA:internalPath"), name_of(record))))


def page_faults(record: Record) -> text_layer.PageFaults:
    """Judge the text of each page of a PDF."""
    if type_of(record) != PDF:
        return text_layer.PageFaults()
    totals, unmapped = (values(record, f"pdf:{name}PerPage") for name in ("chars", "unmappedUnicodeChars"))
    shares = [
        int(part) / max(int(total), 1)
        for part, total in zip(unmapped, totals, strict=False)
        if (part + total).isdecimal()
    ]
    pages = [html.unescape(TAG.sub("", END_OF_PAGE.split(page, 1)[0])) for page in _markup(record).split(PAGE)[1:]]
    return text_layer.faults_of(pages, shares)


def is_iwork(result: ParseResult) -> bool:
    """Whether a file is a current Pages, Numbers or Keynote document, or a ZIP of one that was saved as a folder."""
    if result.mime_type != "application/zip":
        return bool(IWORK.search(result.mime_type))
    paths = [path for member in result.members for path in values(member.records[0], "X-TIKA:internalPath")]
    folders = {path.partition("/")[0] for path in paths} - {"__MACOSX"}
    return len(folders) == 1 and any(map(IWORK_INDEX.fullmatch, paths))


def text_of(record: Record) -> str:
    return _to_text(_markup(record))


def _markup(record: Record) -> str:
    return "".join(values(record, "X-TIKA:content")).partition("<body>")[2]


def _members(records: list[Record]) -> list[Member]:
    """Group the records by the direct member of the file that each belongs to."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: int(record.get("X-TIKA:embedded_id", 0))):
        groups[record.get("X-TIKA:embedded_id_path", "/").split("/")[1]].append(record)
    return [Member("\n".join(map(_searchable_text, group)), group, _damage(group)) for group in groups.values()]


def _searchable_text(record: Record) -> str:
    if is_preview(record) or holds_secrets(record):
        return ""
    return f"{label_of(record)}\n{_repaired_text(record)}"


def _repaired_text(record: Record) -> str:
    """A record's text, which is repaired if it was typeset."""
    return text_layer.repaired(text_of(record)) if TYPESET.search(type_of(record)) else text_of(record)


def label_of(record: Record) -> str:
    """The name, title and other properties that are indexed before a member's text."""
    is_attached = record.get("embeddedResourceType") == "ATTACHMENT" and "X-TIKA:internalPath" not in record
    names = ("resourceName", "dc:title") if is_attached else ("dc:title",)  # An archive lists its names itself.
    labels = dict.fromkeys(value for name in (*names, *MEMBER_PROPERTIES) for value in values(record, name))
    return "\n".join(labels)


def _problem(own: Record, result: ParseResult) -> Problem | None:
    if has_no_parser(own):
        return Problem("unsupported", f"Tika cannot read files of type {result.mime_type}.")
    if not (trace := own.get(FAILURE)):
        return None
    if LOCKED in trace:
        return NEEDS_A_PASSWORD
    if result.has_text():
        return Problem("truncated", f"Tika could read only the beginning of the file: {cause(trace)}")
    return Problem("failed", f"Tika could not read the file, which may be damaged: {cause(trace)}")


def cause(trace: object) -> str:
    """The message of the innermost exception in a Java stack trace."""
    return one_line(str(trace).rpartition("Caused by: ")[2].partition("\n")[0].split(": ", 1)[-1][:200])


def _to_text(markup: str) -> str:
    # Each row of a table becomes one line, with tabs only between its cells.
    rows = markup.replace("\n<tr>\t", "\n").replace("<tr>\t", "\n").replace("</p>\n</td>", "</td>")
    return html.unescape(TAG.sub("", START_OF_BLOCK.sub("\n<", END_OF_BLOCK.sub("\n", rows))))


def _headings(markup: str) -> list[str]:
    return [_to_text(heading) for heading in HEADING.findall(markup)]


def _first_sheet(markup: str) -> str | None:
    return html.unescape(match[1] or match[2]) if (match := FIRST_SHEET.match(markup)) else None
