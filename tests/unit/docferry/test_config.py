"""Reading the configuration file, and the messages for mistakes in it."""

import json
import os
import re
from datetime import timedelta
from pathlib import Path

import pytest

from docferry.config import load_config
from docferry.config.network_path import below
from docferry.config.watcher import ConfigWatcher
from docferry.errors import UsageError
from tests.conftest import CHECKOUT

FOLDER = "sources:\n  docs:\n    type: folder\n    path: ./docs\n"
CLUSTER = "elasticsearch:\n  url: https://es.example.com\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "config.yml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "config.yml", **options)

    return load


def test_the_example_works_as_it_is_and_with_everything_uncommented(load, monkeypatch):
    assert load_config(CHECKOUT / "config.example.yml").sources["documents"].settings.path.is_dir()

    text = re.sub(r"(?m)^( *)# (?= *[a-z_@.]+:)", r"\1", (CHECKOUT / "config.example.yml").read_text())
    for name in re.findall(r"\$\{([A-Z_]+)\}", text):
        monkeypatch.setenv(name, "value")
    config = load(text)
    assert [source.type for source in config.sources.values()] == ["folder", "dropbox", "google_drive", "web", "custom"]
    assert config.elasticsearch.api_key
    assert config.tika
    assert config.identities.people()


def test_paths_start_at_the_file_or_at_home(load, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/somewhere")

    assert load(FOLDER).sources["docs"].settings.path == tmp_path / "docs"
    assert str(load(FOLDER.replace("./", "~/")).sources["docs"].settings.path) == "/somewhere/docs"


def test_a_source_overrides_only_the_limits_that_it_names(load):
    config = load(f"extraction: {{max_file_size: 5 mb, timeout: 90s}}\n{FOLDER}    extraction: {{timeout: 1h}}\n")

    extraction = config.sources["docs"].extraction
    assert (extraction.max_file_size, extraction.max_text_size) == (5_000_000, 2_000_000)
    assert (extraction.timeout, config.extraction.timeout) == (timedelta(hours=1), timedelta(seconds=90))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("012345", "012345"),
        ("no", "no"),
        ("1e3", "1e3"),
        ("pa$$word", "pa$$word"),
        ("$${SECRET}", "${SECRET}"),
        ("${SECRET}", "a: b #c ${d}"),
        ("${file:secret.txt}", "from a file"),
    ],
)
def test_a_secret_arrives_as_it_was_typed(load, tmp_path, monkeypatch, written, meant):
    monkeypatch.setenv("SECRET", "a: b #c ${d}")
    (tmp_path / "secret.txt").write_bytes(b"\xef\xbb\xbffrom a file\r\n")

    config = load(f"{CLUSTER}  username: me\n  password: {written}\n{FOLDER}")

    assert config.elasticsearch.password.get_secret_value() == meant
    assert meant not in repr(config.elasticsearch.password)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(load, encoding):
    text = FOLDER.replace("./docs", "./Büro")

    assert load(text.replace("\n", "\r\n"), encoding).sources["docs"].settings.path.name == "Büro"


def test_empty_sections_and_merged_anchors(load):
    config = load("tika:\nsources:\n  a: &a {type: folder, path: /a}\n  b: {<<: *a, path: /b}\n")

    assert config.tika is None
    assert [str(source.settings.path) for source in config.sources.values()] == ["/a", "/b"]


def test_sources_can_be_skipped_where_their_secrets_are_not_at_hand(load):
    assert load(f"{CLUSTER}sources:\n  box: ${{UNSET}}\n", with_sources=False).elasticsearch.url


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "sources should name at least one source"),
        ("just words", "the file should hold settings"),
        (FOLDER.replace("path", "pth"), "line 4: sources.docs.pth is not a setting. The nearest is `path`"),
        (FOLDER + "    extracton: {}\n", "The nearest is `extraction`"),
        (FOLDER.replace("type", "typ"), "line 2: sources.docs.type is missing"),
        (
            FOLDER.replace("folder", "gdrive"),
            "line 3: sources.docs.type should be one of custom, dropbox, folder, google_drive",
        ),
        (FOLDER.replace("  docs", "  My Docs"), "line 2: sources.My Docs goes into an index's name"),
        (FOLDER + "  docs: {type: folder, path: x}\n", "line 5: sources.docs is already set on line 2"),
        ("sources:\n  - type: folder\n", "line 1: sources should hold settings"),
        (FOLDER + "elastic_search: {}\n", "line 5: elastic_search is not a setting. The nearest is `elasticsearch`"),
        (FOLDER + "tika:\n  uri: http://tika\n", "line 6: tika.uri is not a setting. The nearest is `url`"),
        (FOLDER + "tika:\n  url: tika:9998\n", "line 6: tika.url should be an address that starts with http"),
        (FOLDER + "extraction:\n  max_file_size: big\n", "line 6: extraction.max_file_size should be a size"),
        (FOLDER + "extraction:\n  timeout: 30\n", "line 6: extraction.timeout should be a number and a unit"),
        (FOLDER + "extraction:\n  timeout: 0s\n", "line 6: extraction.timeout should be greater than"),
        (
            FOLDER + CLUSTER + "  api_key: ${UNSET}\n",
            "line 7: elasticsearch.api_key needs the environment variable UNSET",
        ),
        (FOLDER + CLUSTER + "  api_key: ${file:none}\n", "No such file"),
        (FOLDER + CLUSTER + "  ca_certs: none.pem\n", "line 7: elasticsearch.ca_certs names"),
        (FOLDER + CLUSTER + "  password: hunter2\n", "line 5: elasticsearch takes `username` and `password` together"),
        (FOLDER + CLUSTER.replace("//", "//me:hunter2@"), "should hold no credentials"),
        (FOLDER + "elasticsearch:\n  api_key: hunter2\n", "has credentials but no `url`"),
        (FOLDER + "elasticsearch:\n  cloud_id: hunter2\n", "is not a Cloud ID"),
        (FOLDER + CLUSTER + "  password: hunter2: x\n", "line 7, column 20: this is not valid YAML"),
        (FOLDER + CLUSTER + "  password: *hunter2\n", "line 7, column 13: this is not valid YAML"),
        (FOLDER.replace("    path", "\tpath"), "line 4, column 1: this is not valid YAML. Indent with spaces"),
        ("sources:\n  box: {type: dropbox}\n", "line 2: sources.box.app_key is missing"),
        (FOLDER + "    readers: [someone@example.com]\n", "line 5: sources.docs.readers should hold only user:EMAIL"),
        (FOLDER + "    readers: [nobody]\n", "should hold only user:EMAIL"),
        (FOLDER + "    readers:\n", "line 5: sources.docs.readers has no value"),
        (FOLDER + "    exclude: ['old\\']\n", "line 5: sources.docs.exclude has 'old\\\\', which is not a gitignore"),
        (FOLDER + "    exclude: [*.tmp]\n", "put values with : * % @ or { in quotes"),
        (FOLDER + "identities:\n  someone: [uid:1]\n", "line 6: identities.someone should be a person's email"),
        ("sources:\n  d: {type: google_drive, all_users: true}\n", "line 2: sources.d has `all_users`, so it needs"),
        (FOLDER.replace("  docs", "\xa0\xa0docs"), "line 2: replace the no-break space"),
        (FOLDER + "tika:\n  url:\xa0http://tika\n", "line 6: replace the no-break space"),
        (
            'sources:\n  d:\n    type: google_drive\n    credentials_file: \'{"key": "hunter2"}\'\n',
            "line 4: sources.d.credentials_file should be a file's path",
        ),
        (FOLDER + CLUSTER + "  api_key: “hunter2”\n", "should be the key's encoded form"),
        (FOLDER.replace("./docs", "''"), "line 4: sources.docs.path is empty"),
        (FOLDER + "    max_file_size: 1MB\n", "sources.docs.max_file_size belongs under `extraction`"),
        (FOLDER + "    exclude:\n      - #recycle\n", "Put one that starts with # or ! in quotes"),
        (FOLDER + "    readers: ['domain:*.example.com']\n", "not 'domain:*.example.com'"),
        (FOLDER + "brake: {percent: 120%}\n", "line 5: brake.percent should be less than or equal to 100"),
        ("sources: &a {a: *a}\n", "nested without end"),
        ("#" * 1_000_001, "larger than 1 MB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_gets_one_message_with_its_line_and_no_secret(load, text, message):
    with pytest.raises(UsageError, match=re.escape(message)) as raised:
        load(text)

    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_configuration_from_a_pipe_loads_and_never_changes():
    reading, writing = os.pipe()
    os.write(writing, b"sources: {wiki: {type: custom, token: t}}")
    os.close(writing)
    watcher, loaded = ConfigWatcher(Path(f"/dev/fd/{reading}")), []

    watcher.load(loaded.append)

    assert (list(loaded[0].sources), watcher.has_changed()) == (["wiki"], False)
    os.close(reading)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"token": "desk-token"}, "should differ"),
        ({"old_id": "desk"}, "another source"),
        ({"exclude": "*"}, "no effect"),
    ],
)
def test_a_custom_sources_settings_that_would_mislead_are_refused(tmp_path, change, cause):
    sources = {name: {"type": "custom", "token": f"{name}-token"} for name in ("wiki", "desk")}
    sources["wiki"] |= change
    (file := tmp_path / "config.yml").write_text(json.dumps({"sources": sources}))

    with pytest.raises(UsageError, match=cause):
        load_config(file)


@pytest.mark.parametrize(
    ("written", "to_copy"),
    [
        (r"\\fs01\Team share", r"\\fs01\Team share\HR\a b.txt"),
        (r"'\\fs01\share\'", r"\\fs01\share\HR\a b.txt"),
        ("//fs01/share", r"\\fs01\share\HR\a b.txt"),
        ("'S:'", r"S:\HR\a b.txt"),
        ("S:\\", r"S:\HR\a b.txt"),
        ("smb://fs01/share/", "smb://fs01/share/HR/a%20b.txt"),
        ("SMB://fs01/My share", "SMB://fs01/My%20share/HR/a%20b.txt"),
        ("~/Dropbox", "~/Dropbox/HR/a b.txt"),
        ("/Volumes/share", "/Volumes/share/HR/a b.txt"),
    ],
)
def test_a_network_path_gives_paths_in_its_own_form(load, written, to_copy):
    source = load(f"{FOLDER}    network_path: {written}\n").sources["docs"]

    assert below(source.network_path, "/HR/a b.txt") == to_copy


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (r'    network_path: "\\fs01\new"', "YAML changes a backslash in double quotes"),
        ("    weight: 0", "weight"),
        ("pins: [{queries: holiday, file: holiday.pdf}]", "should be a source and a path"),
        ("pins: [{queries: holiday, file: 'dosc:/a.pdf'}]", "names the source dosc"),
        ("pins: [{queries: [], file: 'docs:/a.pdf'}]", "should list at least one query"),
        ("pins: [{queries: ['?'], file: 'docs:/a.pdf'}]", "has a query with no word in it"),
        ("serve: {token: same, metrics_token: same}", "should differ from `serve.token`"),
    ],
)
def test_a_mistake_in_the_settings_of_the_page_names_its_cause(load, more, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        load(f"{FOLDER}{more}\n")


def test_a_pin_is_for_its_own_queries_alone(load):
    (pin,) = load(f"{FOLDER}pins: [{{queries: [C++, IT, किताब, Wi-Fi guides], file: 'docs:/a'}}]").pins

    assert all(map(pin.is_for, ("c++?", "it", "किताब", '"wi fi guide"')))
    assert not any(map(pin.is_for, ("c#", "c", "its", "कुतुब", "wi fi -guides")))


def test_a_model_is_a_folder_if_it_looks_like_one_or_is_one(load, tmp_path):
    (tmp_path / "models/mini").mkdir(parents=True)

    def model(settings):
        return load(f"{FOLDER}semantic: {{{settings}}}").semantic.model

    assert (model("model: models/mini"), model("model: ./absent")) == (f"{tmp_path}/models/mini", f"{tmp_path}/absent")
    assert model("model: Xenova/all-MiniLM-L6-v2") == "Xenova/all-MiniLM-L6-v2"
    assert model("model: models/mini, url: 'http://a.invalid'") == "models/mini"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("url: 'http://a.invalid'", "semantic.model is missing"),
        ("model: a, api_key: b", "has an `api_key` but no `url`"),
        ("model: 'https://a.invalid/b'", "put the address in `url`"),
        ("model: a, url: 'http://b:c@a.invalid'", "put the key in `api_key`"),
    ],
)
def test_a_mistake_in_semantic_is_named(load, settings, message):
    with pytest.raises(UsageError, match=message):
        load(f"{FOLDER}semantic: {{{settings}}}")
