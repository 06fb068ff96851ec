"""The step that runs converters: external programs that read what Tika cannot, chosen by the type that it detects."""

import json
import tempfile
from typing import IO

from pipelines.extract.context import ExtractionContext
from pipelines.extract.result import ParseResult, Problem, ReadFile
from pipelines.extract.settings import Converter, matches_type
from pipelines.parsers import Unreadable, programs


class BuiltInConverter(Converter, frozen=True):
    """A converter that docferry uses with no configuration, if its program is installed."""

    also_tries: tuple[str, ...] = ()
    """Types that Tika gives to some of its formats by mistake. It gets such a file only if Tika cannot parse it."""

    def might_read(self, mime_type: str) -> bool:
        return matches_type(mime_type, self.also_tries) and not self.reads(mime_type)


def _types(names: str) -> tuple[str, ...]:
    return tuple(name if "/" in name else f"application/{name}" for name in names.split())


def _built_in(package: str, command: str, types: str, also_tries: str = "", gives: str = "text") -> BuiltInConverter:
    fields = {"types": _types(types), "also_tries": _types(also_tries), "command": [*command.split(), "{file}"]}
    return BuiltInConverter.model_validate(fields | {"package": package, "gives": gives})


SPREADSHEETS = "vnd.lotus-1-2-3 x-quattro-pro x-tika-msworks-spreadsheet vnd.ms-works"
MEDIA = """audio/vnd.wave audio/x-wav audio/x-aiff audio/x-ms-wma video/x-ms-wmv video/x-ms-asf video/x-msvideo
    x-matroska video/x-matroska video/webm vnd.rn-realmedia x-shockwave-flash postscript illustrator* coreldraw"""
# These keep their properties where Office files do, but Tika does not look there.
COMPOUND_FILES = "x-quattro-pro vnd.ms-works vnd.stardivision.* x-tika-msoffice"

# They are tried in this order. Each knows its own formats, and refuses any other.
BUILT_IN = (
    _built_in("libwps-tools", "wks2text", SPREADSHEETS, "vnd.ms-excel octet-stream"),
    _built_in("libwps-tools", "wps2text", "vnd.ms-works x-mswrite", "msword octet-stream"),
    _built_in("libwpd-tools", "wpd2text", "vnd.wordperfect", "octet-stream"),
    _built_in("antiword", "antiword -m UTF-8.txt -w 0", "msword2 msword5", "msword"),
    _built_in(
        "libmwaw-tools", "mwaw2text", "x-tika-msoffice msword5", "msword vnd.ms-powerpoint vnd.ms-works octet-stream"
    ),
    _built_in("libstaroffice-tools", "sd2text", "vnd.stardivision.* x-staroffice-template"),
    _built_in("cabextract", "cabextract -q", "vnd.ms-cab-compressed", gives="files"),
    _built_in("libarchive-tools", "bsdtar -xf", "x-lha x-lharc x-iso9660-image", "x-rar-compressed", gives="files"),
    _built_in(
        "libimage-exiftool-perl", "exiftool -json", f"{MEDIA} {COMPOUND_FILES}", "audio/* video/* image/*", "tags"
    ),
)


def built_in_converters(mime_type: str) -> list[Converter]:
    return [converter for converter in BUILT_IN if converter.reads(mime_type)]


def convert(
    context: ExtractionContext, file: IO[bytes], result: ParseResult, read: ReadFile, *, may_guess: bool
) -> None:
    """Run the converters of a file's type, and update the result.

    The configuration's own converters replace what Tika read. The built-in ones are for when it read nothing. With
    `may_guess`, a file that Tika failed on also goes to those that might read it.
    """
    custom, had_no_parser = context.custom_converters(result.mime_type), result.has_problem("unsupported")
    certain = [*custom, *built_in_converters(result.mime_type)]
    needs_a_guess = may_guess and result.has_problem("unsupported", "failed")
    guesses = [converter for converter in BUILT_IN if needs_a_guess and converter.might_read(result.mime_type)]
    missing, failures, is_converted = [], [], False
    for converter in (*certain, *guesses):
        if converter.gives != "tags" and (is_converted or (result.has_text() and converter not in custom)):
            continue
        if not context.dependencies.has(converter.tool):
            context.depend_on(converter.tool)
            missing += [converter] if converter in certain or had_no_parser else []
            continue
        try:
            is_converted |= _run(context, file, converter, result, read)
        except Unreadable as error:
            failures += [Problem.from_error(error)] if converter in certain and converter.gives != "tags" else []
    if is_converted or not (missing or failures):
        return
    problem = _missing_program(missing, result.mime_type, is_certain=missing[0] in certain) if missing else failures[0]
    if not result.has_text():
        result.problem = problem
    elif custom:
        result.note = problem.reason


def _missing_program(missing: list[Converter], mime_type: str, *, is_certain: bool) -> Problem:
    """The problem of a file whose converters are not installed. It names their packages."""
    packages = ", ".join(dict.fromkeys(converter.package or converter.command[0] for converter in missing))
    can = "can" if is_certain else "might"
    return Problem("unsupported", f"Files of type {mime_type} {can} be read once you install {packages}.")


def _run(
    context: ExtractionContext, file: IO[bytes], converter: Converter, result: ParseResult, read: ReadFile
) -> bool:
    """Run one converter, and return whether it gave the file's text."""
    unpacks = converter.gives == "files"
    limit = context.max_unpacked_size if unpacks else context.settings.max_encoded_size
    with tempfile.TemporaryFile() as output:
        hit_limit, error_message = context.sandboxed(
            programs.run,
            file,
            output,
            converter.command,
            unpacks=unpacks,
            max_bytes=limit,
            seconds=context.seconds_left,
        )
        if unpacks and hit_limit:
            context.depend_on("max_file_size")
            raise Unreadable(context.unpacked_too_large_reason, "too_large")
        if unpacks:
            unpacked = read(output)
            result.text, result.members, result.problem = unpacked.text, unpacked.members, unpacked.problem
            if error_message:
                result.mark_truncated(error_message)
            return True
        printed = output.read(limit).decode(errors="replace")
    if converter.gives == "tags":
        _add_tags(result, printed, converter)
        return False
    if not printed.strip():
        return False
    result.text, result.members, result.problem = printed, [], None
    if hit_limit:
        context.mark_text_cut(result)
    return True


def _add_tags(result: ParseResult, printed: str, converter: Converter) -> None:
    """Add the properties that a converter printed as JSON."""
    try:
        tags = json.loads(printed, parse_float=str, parse_int=str)
        tags = dict(tags[0] if isinstance(tags, list) else tags)
    except (ValueError, TypeError, IndexError) as error:
        raise Unreadable(f"The converter {converter.command[0]} did not print a JSON object.") from error
    for name, value in tags.items():
        result.properties.setdefault(name, [str(one) for one in (value if isinstance(value, list) else [value])])
    if result.has_problem("unsupported") and tags.keys() - {"SourceFile"} and "Error" not in tags:
        result.problem = None
