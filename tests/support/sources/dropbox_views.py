"""What one request may see of the stand-in Dropbox, by its Path-Root and Select-Admin headers."""

from dataclasses import dataclass

from tests.support.sources.cloud import OWNER, Node


def path_lower(node):
    return node.path.removeprefix(node.top.path).lower()


def _is_within(path, folder):
    return f"{path}/".startswith(f"{folder}/")


@dataclass(frozen=True)
class View:
    """Filters entries, and rewrites their paths, for one request."""

    namespace: Node | None
    """Where paths start, if not at the top."""
    closed: list
    """The namespaces in the root that are not open to whoever asks. With Select-Admin there are none."""
    with_mounts: bool = True

    def show(self, entries):
        return [shown for entry in entries if (shown := self._show(entry))]

    def _show(self, entry):
        path, sharing = entry["path_lower"], entry.get("sharing_info", {})
        if self.namespace:
            around = [getattr(node, "namespace", None) for node in self.namespace.lineage()]
            is_mounted = sharing.get("parent_shared_folder_id") not in (None, *around)
            path = path.removeprefix(path_lower(self.namespace))
            return entry | {"path_lower": path} if path and (self.with_mounts or not is_mounted) else None
        if not (closed := next((node for node in self.closed if _is_within(path, path_lower(node))), None)):
            return entry
        if closed.kind == "team_member_folder":
            return None
        joined = [path_lower(node) for node in closed.subtree() if OWNER in node.members]
        if any(_is_within(path, folder) for folder in joined):
            return entry
        if any(_is_within(folder, path) for folder in joined):
            return entry | {"sharing_info": sharing | {"traverse_only": True}}
        return entry | {"sharing_info": sharing | {"no_access": True}} if path == path_lower(closed) else None
