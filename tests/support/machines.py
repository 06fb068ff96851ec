"""Random changes to each kind of source, beside a model of what its index should then hold."""

import os
import tempfile
import threading
import uuid
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from docferry.app.access import AccessResolver
from docferry.app.users import User
from pipelines.index.schema.readers import reader_filter
from tests.support.acl import set_acl
from tests.support.rig import Rig, complete_job
from tests.support.sources.drive_server import DriveServer
from tests.support.sources.dropbox_server import DropboxServer
from tests.support.sources.google_accounts import ADMIN
from tests.support.sources.graph_server import GraphServer
from tests.support.sources.local_folder import LocalFolder
from tests.support.sources.microsoft_tenant import Group
from tests.support.sources.s3_server import Bucket
from tests.support.sources.samba import ALLOW, DENY, EVERYONE, IDENTITIES, Share, file_server
from tests.support.sources.web_servers import WebFolder

PEOPLE = {"ann@example.com": 7001, "bob@example.com": 7002}
SOME_NAMES, SOME_TEXTS = ["a", "a-old", "b", "Ünï", "skip"], ["one", "two", "three", "four", "five"]
NAMES, TEXTS = st.sampled_from(SOME_NAMES), st.sampled_from(SOME_TEXTS)
PICKS = st.integers(0, 100)


class Machine(RuleBasedStateMachine):
    """The model is a set of paths, with text for files and None for folders. The source says who may read them."""

    tops = ("",)

    def __init__(self, services, proxies=()):
        super().__init__()
        self.cleanup = ExitStack()
        self.folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o711)  # The folders above a share count towards its readers.
        self.rig = self.cleanup.enter_context(closing(Rig(services, self.folder, proxies)))
        self.source = self.cleanup.enter_context(closing(self.make_source()))
        self.model, self.written = {}, set()
        self.has_rules = False

    def options(self):
        return {}

    def is_shown(self, path):
        return not (self.has_rules and ("/skip/" in f"{path}/" or "/a/b/" in f"{path}/"))

    def is_modelled(self, path, text):
        return not any(f"{top}/".startswith(f"{path}/") for top in (*self.tops, f"/{ADMIN}"))

    def pick(self, choice, *, folders=None):
        paths = [path for path, text in self.model.items() if folders in (None, text is None)]
        paths = [*self.tops, *paths] if folders else paths
        return paths[choice % len(paths)] if paths else None

    def subtree(self, path):
        return [other for other in self.model if f"{other}/".startswith(f"{path}/")]

    @initialize(has_rules=st.booleans())
    def start(self, has_rules):
        self.has_rules, self.job_numbers = has_rules, count()
        self.rig.add(self.source, exclude=["skip", "**/a/b"] if has_rules else [], **self.options())
        for top in self.tops:
            for path in ("a", "b", "b/a"):
                self.source.mkdir(f"{top}/{path}")
                self.model[f"{top}/{path}"] = None
            for path in ("a/x", "b/a/y"):
                self.source.write(f"{top}/{path}", b"start")
                self.model[f"{top}/{path}"] = "start"
        self.sync()

    @rule(folder=PICKS, name=NAMES, text=st.none() | TEXTS)
    def make_or_edit(self, folder, name, text):
        path = f"{self.pick(folder, folders=True)}/{name}"
        if path in self.model and (self.model[path] is None) != (text is None):
            self.remove(path)
        self.source.mkdir(path) if text is None else self.source.write(path, text.encode())
        self.model[path] = text
        self.written.add((path, text))

    @rule(what=PICKS, folder=PICKS, name=NAMES)
    def move(self, what, folder, name):
        path, to = self.pick(what), f"{self.pick(folder, folders=True)}/{name}"
        if path and to not in self.model and not to.startswith(f"{path}/"):
            self.source.move(path, to)
            self.model |= {to + old.removeprefix(path): self.model.pop(old) for old in self.subtree(path)}

    @rule(what=PICKS)
    def delete(self, what):
        if path := self.pick(what):
            self.remove(path)

    def remove(self, path):
        self.source.delete(path)
        for gone in self.subtree(path):
            del self.model[gone]

    @rule(what=PICKS, email=st.sampled_from(sorted(PEOPLE)), allowed=st.booleans())
    def share_or_unshare(self, what, email, allowed):
        if path := self.pick(what):
            self.set_reader(path, email, allowed)

    def set_reader(self, path, email, allowed):
        (self.source.share if allowed else self.source.unshare)(path, email)

    def may_read(self, email, path):
        return email in self.source.readers(path)

    @rule(then_change_nothing=st.booleans())
    def sync(self, then_change_nothing=False):
        """Every other job has a new connector, as under `sync`. The rest have the last job's, as under `serve`."""
        if next(self.job_numbers) % 2 == 0:
            self.sources = self.rig.sources("files")
        self.run_a_job()
        self.compare()
        if then_change_nothing:
            before = self.rig.write_count
            self.rig.sync(full=True)
            assert self.rig.write_count == before

    def run_a_job(self):
        complete_job(self.sources.open("files"))

    def compare(self):
        expected = {path: text for path, text in self.model.items() if self.is_shown(path)}
        documents = {path: document.get("body") for path, document in self.rig.documents().items()}
        assert {path: text for path, text in documents.items() if self.is_modelled(path, text)} == {
            path: text for path, text in expected.items() if self.is_modelled(path, text)
        }
        resolver = AccessResolver(self.sources.config, self.sources.catalog)
        for email in PEOPLE:
            principals = resolver.resolve(User(email)).viewer.principals
            hits = self.rig.request("POST", "/{}-files/_search?size=1000", {"query": reader_filter(principals)})
            found = {hit["_source"]["path"] for hit in hits["hits"]["hits"] if hit["_source"]["type"] == "file"}
            readable = {path for path, text in expected.items() if text and self.may_read(email, path)}
            assert found == readable

    def teardown(self):
        with self.cleanup:
            if self.rig.config["sources"]:
                self.sync()


class FolderMachine(Machine):
    def make_source(self):
        self.rig.config["identities"] = {email: [f"uid:{uid}"] for email, uid in PEOPLE.items()}
        self.cleanup.callback(os.umask, os.umask(0o022))
        return LocalFolder(self.folder / "share")

    def set_reader(self, path, email, allowed):
        """Letting one person in shuts the others out, and the other way round."""
        set_acl(self.source.find(path), users={PEOPLE[email]: 5 if allowed else 0}, other=0 if allowed else 5)
        os.setxattr(
            self.source.find(path), "user.readers", " ".join({email} if allowed else PEOPLE.keys() - {email}).encode()
        )

    def may_read(self, email, path):
        node = self.source.find(path)
        passes = "user.readers" not in os.listxattr(node) or email.encode() in os.getxattr(node, "user.readers")
        return not path or (passes and self.may_read(email, path.rpartition("/")[0]))


class WatchedFolderMachine(FolderMachine):
    """Its jobs go by what a real watch has heard, and never scan."""

    watch = None

    def run_a_job(self):
        if not self.watch:
            self.watch = self.cleanup.enter_context(closing(self.sources.connectors["files"].watch(threading.Event())))
            assert next(self.watch) is None
            complete_job(self.sources.open("files"))
            return
        # Events come in order, so once this one has, all before it have.
        last, hints = uuid.uuid4().hex, set()
        self.source.write(f"/{last}", b"last")
        self.source.delete(f"/{last}")
        while last not in hints:
            hints |= next(self.watch)
        complete_job(self.sources.open("files"), hints=frozenset(hints))

    @rule()
    def sync(self, then_change_nothing=False):
        """A scan may still write: a watch does not tell of a folder's own time."""
        super().sync()


class CloudMachine(Machine):
    @rule()
    def expire_tokens(self):
        self.source.expire_tokens()


class DropboxMachine(CloudMachine):
    def make_source(self):
        return DropboxServer()

    def set_reader(self, path, email, allowed):
        node = self.source.find(path)
        is_first_member = allowed and not node.is_folder and not node.members
        super().set_reader(path, email, allowed)
        if is_first_member:  # The one change that the feed may omit, and that waits for a full job.
            self.source.announce(node)

    @rule(what=PICKS)
    def restrict_or_open(self, what):
        node = self.source.find(self.pick(what, folders=True))
        node.restricted = not node.restricted

    @rule()
    def lose_the_cursor(self):
        self.source.cursors.clear()


class DriveMachine(CloudMachine):
    tops = ("", "/Sales")
    member = "owner@example.com"

    def make_source(self):
        drive = DriveServer(self.folder)
        drive.join("Sales", self.member)
        self.in_trash = {}
        return drive

    @rule(what=PICKS)
    def trash(self, what):
        if (path := self.pick(what)) and not self.in_trash:
            # Under a name that nothing else takes. It is logged as one entry with the trashing.
            self.source.move(path, hidden := f"{path.rpartition('/')[0]}/trashed")
            self.source.trash(hidden)
            self.in_trash = {old.removeprefix(path): self.model.pop(old) for old in self.subtree(path)}

    @precondition(lambda self: self.in_trash)
    @rule()
    def restore(self):
        (node,) = self.source.trashed
        self.source.trashed.clear()
        if node.id in self.source.nodes:
            self.source.move(node.path, path := f"{node.parent.path}/restored {node.id}")
            self.model |= {path + below: text for below, text in self.in_trash.items()}
        self.in_trash = {}

    @rule(what=PICKS)
    def limit(self, what):
        path = self.pick(what, folders=True)
        if path.startswith("/Sales/"):
            self.source.limit(path)

    @rule(email=st.sampled_from(sorted(PEOPLE)), role=st.sampled_from([None, "reader", "organizer"]))
    def change_the_drives_members(self, email, role):
        self.source.join("Sales", email, role) if role else self.source.leave("Sales", email)


class DelegatedMachine(DriveMachine):
    tops = (*(f"/{email}" for email in PEOPLE), "/Sales")
    member = ADMIN

    def make_source(self):
        drive = super().make_source()
        for email in PEOPLE:
            drive.add_user(email)
        return drive

    def options(self):
        return {"users": [ADMIN, *PEOPLE], "personal_drives": True}


class MicrosoftMachine(CloudMachine):
    tops = ("/HR/Documents", "/Sales/Documents")

    def make_source(self):
        graph = GraphServer(self.folder)
        for email in PEOPLE:
            graph.add_user(email)
        graph.groups["team"] = Group()
        for top in self.tops:
            graph.add_library(top, 5, "owners:team")
            graph.sites[top.split("/")[1]].groups[5] = set()
        return graph

    @rule(what=PICKS)
    def inherit_again(self, what):
        if path := self.pick(what):
            self.source.inherit_again(path)

    @rule(group=st.sampled_from(["HR", "Sales", "team"]), email=st.sampled_from(sorted(PEOPLE)))
    def join_or_leave(self, group, email):
        members = self.source.groups[group].owners if group == "team" else self.source.sites[group].groups[5]
        members ^= {email}

    @rule(top=st.sampled_from(tops))
    def lose_a_feed(self, top):
        self.source.expire_feed(top)


class SmbMachine(Machine):
    def make_source(self):
        self.rig.config["identities"] = IDENTITIES
        return Share(self.cleanup.enter_context(file_server()))

    def set_reader(self, path, email, allowed):
        name = email.partition("@")[0]
        self.source.set_acl(path, *([(ALLOW, name), (DENY, "sales")] if allowed else [(DENY, name)]), (ALLOW, EVERYONE))

    def may_read(self, email, path):
        return self.source.can_open(email, path)


class FixedReadersMachine(Machine):
    def set_reader(self, path, email, allowed):
        pass

    def may_read(self, email, path):
        return True


class S3Machine(FixedReadersMachine):
    def make_source(self):
        return Bucket()


class WebMachine(FixedReadersMachine):
    def make_source(self):
        return WebFolder(self.folder / "site")

    def is_modelled(self, path, text):
        """A site has no empty folders."""
        return text is not None
