"""`docferry hide` and `unhide`."""

import shlex
import sys
from pathlib import Path

from docferry.app.admin.takedowns import MAX_COPIES, Located, TakedownService
from docferry.app.locate import valid_target
from docferry.cli.operator import operator_name
from docferry.cli.terminal import counted, is_confirmed, local_time, out, print_json, print_prose, safe
from docferry.config import load_config
from docferry.errors import UsageError
from docferry.wiring import open_catalog

COPIES_SHOWN = 20


def hide(config_file: Path, target: str | None, reason: str, *, with_copies: bool) -> None:
    if target is None:
        raise UsageError("Name the file or folder to hide, or add --list to see what is hidden.")
    service = _service(config_file)
    files = service.hide([item := service.find(valid_target(target))], operator_name(), reason)
    print_prose(safe(f"{item} is hidden from everyone. That took {counted(files, 'file')} out of the index."))
    if unread := service.count_unread():
        print_prose(safe(f"Not read yet: {counted(unread, 'file')}. There may be copies among them.", "yellow"))
    if not (copies := service.copies(item)):
        return
    _print_copies(copies)
    if with_copies or (sys.stdin and sys.stdin.isatty() and is_confirmed("Hide those too?")):
        service.hide_copies(item, operator_name(), reason)
        out.print("Those are hidden too.")
    else:
        print_prose(
            safe(
                f"They can still be found. To hide them too: docferry hide {shlex.quote(str(item))} --copies", "yellow"
            )
        )


def show(config_file: Path, *, as_json: bool) -> None:
    takedowns = _service(config_file).all()
    if as_json:
        print_json([{"source": name, **one.model_dump(mode="json", exclude={"targets"})} for name, one in takedowns])
    elif takedowns:
        for name, one in takedowns:
            out.print(safe(f"{name}:{one.path}", "bold"), soft_wrap=True)
            print_prose(safe(f"  {local_time(one.at)}, by {one.by}{': ' * bool(one.reason)}{one.reason}"), hanging=2)
    else:
        out.print("Nothing is hidden.")


def unhide(config_file: Path, target: str) -> None:
    service = _service(config_file)
    source, takedown = service.named(valid_target(target))
    service.unhide(source, takedown)
    text = "" if service.config.sources[source].is_custom else " Its text returns with the next job."
    print_prose(safe(f"The take-down of {source}:{takedown.path} has ended.{text}"))


def _print_copies(copies: list[Located]) -> None:
    out.print(f"\n{'At least ' * (len(copies) == MAX_COPIES)}{counted(len(copies), 'other file')} with the same bytes:")
    for copy in copies[:COPIES_SHOWN]:
        out.print(safe(f"  {copy}"), soft_wrap=True)


def _service(config_file: Path) -> TakedownService:
    config = load_config(config_file)
    return TakedownService(config, open_catalog(config))
