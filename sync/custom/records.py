"""The records of `export` and `import`: documents and external identities, in the shapes that Workplace Search returns.

Users keep these files as backups, so every later release must read them.
"""

import json
from datetime import UTC, datetime

from pydantic import TypeAdapter

from pipelines.extract.fields import public_fields
from pipelines.extract.settings import FieldName
from pipelines.index.schema.takedowns import Takedown, Target
from pipelines.index.store.identities import ExternalIdentity
from sync.custom.validation import BAD_ID, parse_id, validate
from sync.model.pushed import ALLOW, DENY, Pushed, Upload, parse_time

PUSHED_AT = "updated_at"
# A script cannot send a field that begins with an underscore, so these clash with none.
HAD_OWN_READERS, UPLOAD, HIDDEN, EXPORTED = "_had_own_readers", "_upload", "_hidden", "_exported"
FIELD_NAMES = TypeAdapter(list[FieldName])


class InvalidRecord(ValueError):
    """A record is neither a valid document nor an external identity."""


def as_line(record: object) -> str:
    """Return a line of NDJSON. It is ASCII, which no shell's redirection can spoil."""
    return json.dumps(record, separators=(",", ":")) + "\n"


def document_record(pushed: Pushed, takedown: Takedown | None) -> dict[str, object]:
    record = {"id": pushed.id, **pushed.sent, PUSHED_AT: pushed.pushed_at.isoformat(), EXPORTED: True}
    if pushed.had_own_readers and not pushed.sent.get(ALLOW):
        record[HAD_OWN_READERS] = True
    if pushed.upload:
        record[UPLOAD] = pushed.upload.model_dump(mode="json", exclude_defaults=True)
    if takedown:
        record[HIDDEN] = takedown.model_dump(mode="json", include={"path", "by", "reason", "at"})
    return record


def parse_takedown(record: dict[str, object], document_id: str) -> Takedown | None:
    """Return the take-down of a document that was hidden when it was exported."""
    if (facts := record.get(HIDDEN)) is None:
        return None
    target = Target(id=document_id, ref=document_id, is_folder=False, identity="", version="")
    try:
        return Takedown(**facts, targets=(target,))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InvalidRecord(f"{HIDDEN} is not as `docferry export` writes it.") from None


def parse_record(record: object, max_text_size: int) -> Pushed | ExternalIdentity:
    """Return a valid document, or an identity that has yet to pass `check_identity`."""
    if not isinstance(record, dict):
        raise InvalidRecord("It should be a JSON object.")
    if "id" not in record and "external_user_id" in record:
        return parse_identity(record)
    return _document(record, max_text_size)


def parse_identity(record: dict[str, object]) -> ExternalIdentity:
    if not (user_id := parse_id(record.get("external_user_id"))):
        raise InvalidRecord("`external_user_id` should be text.")
    if missing := [name for name in ("external_user_properties", "permissions") if name not in record]:
        raise InvalidRecord(f"An external identity needs `{missing[0]}`.")
    return ExternalIdentity(user_id, record["external_user_properties"], record["permissions"])  # type: ignore[arg-type]


def _document(record: dict[str, object], max_text_size: int) -> Pushed:
    fields = {name: value for name, value in record.items() if value is not None or name not in (ALLOW, DENY)}
    if fields.pop("content_source_id", None) or fields.get("source") == "custom":
        fields.pop("source", None)  # Any other is somebody's own field, which `validate` asks them to rename.
    time, upload = fields.pop(PUSHED_AT, None), fields.pop(UPLOAD, None)
    fields.pop(HIDDEN, None)
    had_own_readers, is_export = fields.pop(HAD_OWN_READERS, False), fields.pop(EXPORTED, False) is True
    if fields.get("id") is None:  # With a generated one, a second import would add the document again.
        raise InvalidRecord("A document needs an `id`.")
    document_id, sent, errors = validate(fields)
    if errors or not document_id:
        raise InvalidRecord(" ".join(errors) or BAD_ID)
    if not (pushed_at := datetime.now(UTC) if time is None else parse_time(time)):
        raise InvalidRecord(f"{PUSHED_AT} should be a date in ISO 8601.")
    if not isinstance(had_own_readers, bool):
        raise InvalidRecord(f"{HAD_OWN_READERS} should be true or false.")
    return Pushed(
        id=document_id,
        sent=sent,
        pushed_at=pushed_at,
        max_text_size=max_text_size,
        upload=None if upload is None else _upload(upload),
        had_own_readers=had_own_readers,
        is_export=is_export,
    )


def _upload(value: object) -> Upload:
    try:
        upload = Upload.model_validate_json(json.dumps(value))
        FIELD_NAMES.validate_python([field.name for field in upload.content.fields])
        public_fields(upload.content, upload.name)  # If this failed during the write, it would stop the whole batch.
    except (ValueError, KeyError, RecursionError):
        raise InvalidRecord(f"{UPLOAD} is not as `docferry export` writes it.") from None
    return upload
