"""Works out the settings for one of Workplace Search's content sources, and what they leave behind."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from docferry.workplace_search import rules
from docferry.workplace_search.custom_export import REVIEW_SUFFIX, CustomExport
from docferry.workplace_search.models import DEFAULT_GROUP, BlockedWindow, ContentSource, Indexing, Schedule
from pipelines.settings import SECONDS

SYNCED_TYPES = ("dropbox", "google_drive")
MAX_NAME_LENGTH = 50


@dataclass
class MovedSource:
    """An entry under `sources`."""

    name: str
    title: str
    """Its name in Workplace Search."""
    settings: dict[str, object]
    """A value that is a `Variable` is read from the environment."""
    notes: list[str] = field(default_factory=list)
    export: CustomExport | None = None


class Variable(str):
    """The name of an environment variable that holds a secret."""


def free_name(source: ContentSource, taken: Collection[str]) -> str:
    """Return a name that suits both an index and an environment variable."""
    letters = unicodedata.normalize("NFKD", source.name).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall("[a-z0-9]+", letters))[:MAX_NAME_LENGTH].strip("-")
    if not stem[:1].isalpha():
        stem = f"{source.service_type.replace('_', '-')}-{stem}".strip("-")
    candidates = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in candidates if name not in taken)


def why_left_out(source: ContentSource) -> str | None:
    if source.service_type == "custom":
        return None
    if source.service_type not in SYNCED_TYPES:
        return f"Its type, {source.service_type}, cannot be carried over. A script can push it to a custom source."
    return "It is one person's private source." if source.is_private else None


def synced_source(source: ContentSource, name: str) -> MovedSource:
    is_dropbox, indexing = source.service_type == "dropbox", source.indexing or Indexing()
    patterns = rules.translate(indexing, has_same_root=is_dropbox)
    features = indexing.features
    switches = {"text": features.content_extraction, "thumbnails": features.thumbnails} if features else {}
    optional: dict[str, object] = {
        "app_key": _variable(name, "APP_KEY") if is_dropbox else None,
        "include": patterns.include,
        "exclude": patterns.exclude,
        "schedule": _schedule(indexing.schedule),
        "extraction": {key: False for key, feature in switches.items() if not feature.enabled},
    }
    settings = {"type": source.service_type} | {key: value for key, value in optional.items() if value}
    moved = MovedSource(name, source.name, settings)
    if restriction := source.restriction or (None if indexing.enabled else "Its syncing was switched off"):
        settings["readers"] = []
        moved.notes.append(
            f"{restriction}, so it has `readers: []`, and only operators find its files. Remove that line to let "
            "people find what the source itself lets them open, or list people there who may find every file."
        )
    else:
        everyone = f"Everyone in the group {DEFAULT_GROUP} found all of its files. "
        moved.notes.append(
            f"{'' if indexing.schedule.permissions else everyone}Anyone who can sign in to docferry finds the files "
            "that the source itself lets them open."
        )
    moved.notes += patterns.notes
    if any(rule.filter_type == "path_template" for rule in indexing.rules):
        moved.notes.append(
            "Its paths may begin differently in docferry. Correct any pattern that `docferry check` says matches "
            f"nothing{'' if is_dropbox else '. To be safe, an excluded path is left out at any depth'}."
        )
    if indexing.schedule.blocked_windows:
        moved.notes.append("Its blocked windows are now `quiet_hours`, in UTC. They stop downloads, but no job.")
    moved.notes += _presentation_notes(source)
    return moved


def custom_source(source: ContentSource, name: str, export: CustomExport) -> MovedSource:
    """Its `readers` are always empty, since the API neither lists a group's members nor promises permissions."""
    old_id = {"old_id": source.id} if re.fullmatch(r"[a-z0-9_-]+", source.id) else {}
    settings: dict[str, object] = {"type": "custom", "token": _variable(name, "TOKEN"), **old_id, "readers": []}
    audience = source.restriction or f"Everyone in the group {DEFAULT_GROUP} could search it"
    notes = [
        *export.failures,
        f"{audience}. Until you fill in `readers`, only operators find the documents that have no permissions.",
    ]
    if export.counts["identities"] and export.counts["documents"] and not export.has_permissions:
        notes.append(
            "It has external identities, but no document came with permissions. If your script sends any, have it "
            "send every document again before you fill in `readers`."
        )
    if export.has_user_names:
        notes.append(
            "Some of its external identities have a user name and no address. They neither allow nor deny anything "
            "until you set `username_domain`."
        )
    notes += (
        f"Held for review in {name}{REVIEW_SUFFIX}: {reason} ({count:,})." for reason, count in export.held.items()
    )
    return MovedSource(name, source.name, settings, notes + _presentation_notes(source), export)


def _presentation_notes(source: ContentSource) -> list[str]:
    notes = [
        f"Its {role} was in the field {name}. docferry shows the field {role}, so have your script send that."
        for role in ("title", "url")
        if source.service_type == "custom" and (name := (source.display or {}).get(f"{role}_field")) not in (None, role)
    ]
    if any((one or {}).get("overrides") for one in (source.facets, source.automatic_query_refinement)):
        notes.append("Its own filters and query refinements were not carried over.")
    return notes


def _variable(name: str, secret: str) -> Variable:
    return Variable(f"{name.upper().replace('-', '_')}_{secret}")


def _schedule(schedule: Schedule) -> dict[str, object]:
    """One incremental job does the work of three of Workplace Search's, so it runs as often as the most frequent."""
    shortest = min(filter(None, (schedule.incremental, schedule.delete, schedule.permissions)), default=None)
    intervals = {key: _interval(one) for key, one in {"incremental": shortest, "full": schedule.full}.items() if one}
    quiet_hours = list(dict.fromkeys(map(_quiet_hours, schedule.blocked_windows or ())))
    return {**intervals, **({"quiet_hours": quiet_hours} if quiet_hours else {})}


def _quiet_hours(window: BlockedWindow) -> str:
    day = "" if window.day in (None, "all") else f"{window.day} "
    start, end = (f"{one:%H:%M}" if one else "00:00" for one in (window.start, window.end))
    return f"{day}00:00-24:00" if start == end else f"{day}{start}-{end}"


def _interval(length: timedelta) -> str:
    seconds = max(int(length.total_seconds()), 1)
    return next(f"{seconds // size}{unit}" for unit, size in reversed(SECONDS.items()) if seconds % size == 0)
