"""What the stand-ins for Dropbox and Drive share: a tree of files that a test changes by path."""

import itertools
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.support.server import Server


@dataclass(eq=False)
class Node:
    """A file or a folder."""

    id: str
    name: str
    parent: "Node | None"
    data: bytes | None
    """A file's bytes, or None for a folder."""
    modified: str = ""
    children: list = field(default_factory=list)
    extra: dict = field(default_factory=dict)
    """Fields of the provider's metadata, which override the usual ones."""
    members: dict = field(default_factory=dict)
    """Its own permissions, in the provider's terms, by the address or id of whom they are for."""
    restricted: bool = False
    """Whether it does not inherit its folder's members."""

    @property
    def is_folder(self):
        return self.data is None

    @property
    def path(self):
        return f"{self.parent.path}/{self.name}" if self.parent else self.name and f"/{self.name}"

    def lineage(self):
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes

    @property
    def top(self):
        return self.lineage()[-1]

    def subtree(self):
        return [self, *(node for child in self.children for node in child.subtree())]


OWNER = "owner@example.com"


class Cloud(Server):
    """A provider's server that holds a tree of files. A subclass answers the provider's API."""

    page_size = 4

    def __init__(self):
        super().__init__()
        self.counter = itertools.count(1)
        self.root = Node("root-id", "", None, None)
        self.nodes = {self.root.id: self.root}
        self.other_tops = []
        self.access_tokens = {}

    def announce(self, node, old_path=None, old_top=None):
        """Log that a node is new, changed, moved or, if it is no longer in `nodes`, deleted."""
        raise NotImplementedError

    def is_download(self, request):
        raise NotImplementedError

    @property
    def downloads(self):
        return sum(map(self.is_download, self.requests))

    def tops(self):
        return [*self.root.children, *self.other_tops]

    def add_top(self, name):
        """Add a tree beside the account's own, which tests reach as /name."""
        self.other_tops.append(top := Node(self.new_id(), name, None, None))
        self.nodes[top.id] = top
        return top

    def find(self, path):
        node, children = self.root, self.tops()
        for name in filter(None, path.split("/")):
            if not (node := next((child for child in children if child.name == name), None)):
                return None
            children = node.children
        return node

    def mkdir(self, path):
        return self.find(path) or self.create(path, None)

    def create(self, path, data, **extra):
        folder, _, name = path.rpartition("/")
        node = Node(self.new_id(), name, self.mkdir(folder), data, self.tick(), extra=extra)
        node.parent.children.append(node)
        self.nodes[node.id] = node
        self.announce(node)
        return node

    def write(self, path, data):
        if not (node := self.find(path)):
            return self.create(path, data)
        node.data, node.modified = data, self.tick()
        self.announce(node)
        return node

    def move(self, path, to):
        node, (folder, _, name) = self.find(path), to.rpartition("/")
        parent, old_top = self.mkdir(folder), node.top
        node.parent.children.remove(node)
        node.parent, node.name = parent, name
        parent.children.append(node)
        self.announce(node, path, old_top)

    def delete(self, path):
        node = self.find(path)
        node.parent.children.remove(node)
        for gone in node.subtree():
            del self.nodes[gone.id]
        self.announce(node, path, node.top)

    def new_id(self):
        return f"f{next(self.counter)}"

    def tick(self):
        return f"{datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self.counter)):%Y-%m-%dT%H:%M:%SZ}"

    def issue_token(self, to=None):
        self.access_tokens[token := secrets.token_hex(8)] = to
        return {"access_token": token, "token_type": "bearer", "expires_in": 3600}

    def expire_tokens(self):
        self.access_tokens.clear()

    def page(self, entries, number):
        """Return a page of entries, and whether more follow. The second page is empty, as a real one can be."""
        start = (number - 1 if number else 0) * self.page_size
        end = start + self.page_size
        return ([], True) if number == 1 else (entries[start:end], end < len(entries))
