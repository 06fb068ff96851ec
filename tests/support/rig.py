"""One configuration on the real node and the real Tika."""

import json
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import urllib3
import yaml
from jinja2 import BytecodeCache
from pydantic import HttpUrl

from connectors import Context, registry
from docferry.cli.commands.files.search import find
from docferry.config import load_config
from docferry.web.application import create_app
from docferry.web.auth.sessions import Sessions
from docferry.wiring import Sources
from pipelines.extract.tika.client import BLANK_PICTURE
from pipelines.index import Catalog, Cluster
from pipelines.index.search.request import SearchRequest
from sync.job import run_job
from sync.progress import Progress
from sync.report import Report
from sync.request import JobRequest
from tests.support import fork_server
from tests.support.server import Proxy

OPERATOR = {"Authorization": "Bearer the-token"}


class _TemplateCache(BytecodeCache):
    """Spares each new application from compiling the templates again."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get(bucket.key)

    def dump_bytecode(self, bucket):
        self._code[bucket.key] = bucket.code


COMPILED_TEMPLATES = _TemplateCache()


def docferry(*arguments, **options):
    """Run a command to its end. It takes the options of `fork_server.start`."""
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        process = fork_server.start(*arguments, stdout=stdout, stderr=stderr, **options)
        try:
            done = subprocess.CompletedProcess(arguments, process.wait(300), stdout.read_text(), stderr.read_text())
        finally:
            process.kill()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def connect(source, context=None, **changes):
    settings = source.settings() | changes
    settings.pop("readers", None)
    kind = registry.connector_type(settings.pop("type"))
    return kind(kind.Settings(**settings), context or Context())


def complete_job(source, **request):
    """Run a job that must complete. The brake is off, since a test's few files are soon all gone."""
    report = run_job(source, JobRequest(allow_deletes=True, **request), Progress())
    assert report.completed, report.error
    return report


def is_extraction(request):
    return request.body not in (b"Are you there?", BLANK_PICTURE)


class Rig:
    def __init__(self, services, folder, proxies=()):
        """`proxies` may name `cluster` and `tika`. Each is then an attribute, which counts requests and can fail."""
        urls, (username, password) = services.addresses(), services.node.credentials()
        self.prefix = f"test{uuid.uuid4().hex[:10]}"
        self._cleanup = ExitStack()
        self._node = urls["elasticsearch"]
        tls = {"ca_certs": services.ca_certs} if hasattr(services, "ca_certs") else {}
        headers = urllib3.make_headers(basic_auth=f"{username}:{password}")
        self._pool = self._cleanup.enter_context(urllib3.connection_from_url(self._node, headers=headers, **tls))
        urls = {"cluster": self._node, "tika": urls["tika"]}
        for name in proxies:
            setattr(self, name, proxy := self._cleanup.enter_context(closing(Proxy(urls[name]))))
            urls[name] = proxy.url
        cluster = {"url": urls["cluster"], "username": username, "password": password, **tls}
        self.config = {
            "elasticsearch": cluster | {"index_prefix": self.prefix, "pipeline": self.prefix},
            "tika": {"url": urls["tika"]},
            "sources": {},
        }
        self._config_file = folder / "config.yml"

    def add(self, source, name="files", **settings):
        self.config["sources"][name] = source.settings() | settings
        return source

    @property
    def config_file(self):
        """The file is replaced in one step, since a service may be polling it."""
        (new := self._config_file.with_suffix(".new")).write_text(yaml.dump(self.config, Dumper=yaml.CSafeDumper))
        new.replace(self._config_file)
        return self._config_file

    def sources(self, *names):
        """With new connectors for these, as each command has."""
        return Sources(load_config(self.config_file), list(names))

    def start_up(self):
        self.sources().start_up()

    def source(self, name="files"):
        return self.sources(name).open(name)

    def try_sync(self, name="files", **request):
        return run_job(self.source(name), JobRequest(**request), Progress())

    def sync(self, name="files", *, full=False):
        return complete_job(self.source(name), full=full)

    def embed(self, name="files"):
        """Run the embedding stage, and return its counts."""
        report = Report(source=name)
        self.sources(name).embedding_stage(name).run(report, Progress())
        return report.embedded

    def run(self, *arguments, **options):
        return docferry(*arguments, "-c", self.config_file, **options)

    def find(self, query, email=None, **options):
        """The results as the command line gets them."""
        return find(load_config(self.config_file), SearchRequest(query=query, size=200, **options), email)

    def search(self, query, email=None):
        """The paths of the files that have every word."""
        return [hit.file.path for hit in self.find(query, email, strict=True).hits]

    def ranking(self, query, email=None, **options):
        """The paths of all results, best first."""
        return [hit.file.path for hit in self.find(query, email, **options).hits]

    def browser(self, email=None, token="the-token"):
        """On the service's routes, with no socket and no schedule behind them."""
        config = load_config(self.config_file)
        app = create_app(Sources(config, list(config.sources)), token, "a secret for the tests", bool)
        app.jinja_env.bytecode_cache = COMPILED_TEMPLATES
        client = app.test_client()
        if email:
            # Straight to the node, so that the proxy's counts and faults are the test's own.
            node = Cluster(config.elasticsearch.model_copy(update={"url": HttpUrl(self._node)}))
            with client.session_transaction() as session:
                session.update(email=email, id=Sessions(lambda: Catalog(node)).start(email))
        return client

    def found_by(self, email):
        """Every .txt file that this person finds."""
        return set(self.search("txt", email))

    def readers(self, name="files"):
        return {path: set(document["_allow_access_control"]) for path, document in self.files(name).items()}

    def request(self, method, path, body=None):
        """Straight to the node. `{}` in the path stands for the prefix."""
        answer = self._pool.request(method, path.replace("{}", self.prefix), json=body)
        assert answer.status < 400, answer.data
        return answer.json()

    def hits(self, name="files"):
        self.request("POST", f"/{{}}-{name}/_refresh")
        return self.request("GET", f"/{{}}-{name}/_search?size=10000&seq_no_primary_term=true")["hits"]["hits"]

    def documents(self, name="files"):
        sources = [hit["_source"] for hit in self.hits(name)]
        assert len(sources) == len({source["path"] for source in sources}), "a path is indexed twice"
        return {source["path"]: source for source in sources}

    def files(self, name="files"):
        return {path: document for path, document in self.documents(name).items() if document["type"] == "file"}

    def texts(self, name="files"):
        return {path: document.get("body") for path, document in self.files(name).items()}

    def statuses(self, name="files"):
        return {path: document["extraction"]["status"] for path, document in self.files(name).items()}

    def pipeline(self):
        return self.request("GET", "/_ingest/pipeline/{}")[self.prefix]

    def add_processor(self, processor):
        self.start_up()
        edited = self.pipeline()
        edited["processors"].append(processor)
        self.request("PUT", "/_ingest/pipeline/{}", edited)

    @property
    def extractions(self):
        return sum(map(is_extraction, self.tika.requests))

    @property
    def write_count(self):
        """How often the node has been asked to write or delete anything but a state record."""
        counts = self.request("GET", "/{}.*,-{}.state/_stats/indexing")["_all"]["primaries"]["indexing"]
        return sum(counts[kind] for kind in ("index_total", "index_failed", "noop_update_total", "delete_total"))

    @property
    def writes(self):
        """The action of every write to a document, in order."""
        bulks = (request.body.splitlines() for request in self.cluster.requests if request.path.endswith("/_bulk"))
        return [line for lines in bulks for line in map(json.loads, lines) if len(line) == 1]

    def close(self):
        with self._cleanup:
            if indexes := self.request("GET", "/{}.*/_alias"):
                self.request("DELETE", f"/{','.join(indexes)}")
            self._pool.request("DELETE", f"/_ingest/pipeline/{self.prefix}")
