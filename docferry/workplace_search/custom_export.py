"""Saves one of Workplace Search's custom sources as files for `docferry import`."""

import os
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from connectors import SourceError
from connectors.principals import USER, is_email
from docferry.workplace_search.client import Record, WorkplaceSearch
from docferry.workplace_search.models import ContentSource
from sync.custom.identities import InvalidIdentity, check_identity
from sync.custom.records import InvalidRecord, as_line, parse_identity, parse_record
from sync.custom.validation import are_too_many
from sync.model.permissions import as_readers, scoped_permission
from sync.model.pushed import ALLOW, DENY, Pushed
from sync.progress import Progress

SUFFIX, REVIEW_SUFFIX = ".ndjson", ".review.ndjson"

# Why a record is held for review.
OTHER_PEOPLE = "external identities whose `external_user_id` docferry would take for one more person"
NAMES_PEOPLE = "documents with a permission, such as `anyone` or an address, that docferry grants with no identity"
UNKNOWN_DENIED = "documents that deny people whom docferry may not recognize"
RESTRICTED = "documents with permissions of their own, which would apply to people who could not search this source"
INVALID = "records that `import` will refuse, with the reason"


class CustomExport:
    """Writes the source's records to one file, except that those which could widen access go to another for review."""

    def __init__(self, source: ContentSource, name: str, folder: Path) -> None:
        self._source, self._name, self._folder = source, name, folder
        self.counts: Counter[str] = Counter()
        """How many `documents` and `identities` are ready to import."""
        self.held: Counter[str] = Counter()
        """How many records are held for review, by reason."""
        self.failures: list[str] = []
        self.has_user_names = self.has_permissions = False
        self._listed = 0
        self._files: dict[str, TextIO] = {}
        self._open_files = ExitStack()
        self._own_addresses: set[str] = set()  # Permissions that are the address of someone who holds them.
        self._unrecognized: set[str] | None = set()  # Permissions with a holder whom we may miss. None is all.

    def run(self, client: WorkplaceSearch, progress: Progress) -> None:
        progress.begin("exporting", self._source.document_count)
        with self._open_files:
            try:
                for record in client.identities(self._source.id):
                    self._write(record, "identities", self._objection_to_identity(record))
            except SourceError as error:
                self.failures.append(f"Not all of its external identities could be read. {error}")
                self._unrecognized = None
            try:
                for record in client.documents(self._source.id):
                    self._write(record, "documents", self._objection_to_document(record))
                    self._listed += 1
                    progress.advance()
                if self._listed < (expected := self._source.document_count or 0):
                    raise SourceError(f"Workplace Search counts {expected:,}, but listed {self._listed:,}.")
            except SourceError as error:
                self.failures.append(f"Not all of its documents could be read. {error}")

    def _objection_to_identity(self, record: Record) -> str | None:
        try:
            identity = parse_identity(record)
            names = check_identity(identity)
        except (InvalidRecord, InvalidIdentity):
            self._unrecognized = None
            return INVALID
        mapped = {str(one["attribute_value"]).lower() for one in identity.external_user_properties}
        user_names, added = {name for name in mapped if not is_email(name)}, names - mapped
        # An id that is an address says who a lone user name is. In any other case it is a further person.
        is_explained = bool(added) and len(mapped) == len(user_names) == 1
        objection = OTHER_PEOPLE if added and not is_explained else None
        objection = INVALID if are_too_many(identity.permissions) else objection
        is_by_user_name = bool(user_names) and not is_explained
        self.has_user_names |= is_by_user_name
        if self._unrecognized is not None and mapped and (objection or is_by_user_name):
            self._unrecognized.update(identity.permissions)
        if not objection:
            self._own_addresses.update(one for one in identity.permissions if one.lower() in names)
        return objection

    def _objection_to_document(self, record: Record) -> str | None:
        try:
            if not isinstance(pushed := parse_record(record, max_text_size=0), Pushed):
                return INVALID
        except InvalidRecord:
            return INVALID
        allowed, denied = pushed.sent.get(ALLOW, []), pushed.sent.get(DENY, [])
        self.has_permissions |= bool(allowed or denied)
        if allowed and self._source.restriction:
            return RESTRICTED
        if denied and (self._unrecognized is None or self._unrecognized.intersection(denied)):
            return UNKNOWN_DENIED
        expected = {scoped_permission(self._name, one) for one in allowed}
        expected |= {USER.of(one.lower()) for one in self._own_addresses.intersection(allowed)}
        return NAMES_PEOPLE if as_readers(self._name, allowed) - expected else None

    def _write(self, record: Record, kind: str, objection: str | None) -> None:
        if (suffix := REVIEW_SUFFIX if objection else SUFFIX) not in self._files:
            descriptor = os.open(self._folder / f"{self._name}{suffix}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            self._files[suffix] = self._open_files.enter_context(os.fdopen(descriptor, "w", encoding="ascii"))
        self._files[suffix].write(as_line(record))
        (self.held if objection else self.counts)[objection or kind] += 1
