"""A folder source for tests."""

import shutil


class LocalFolder:
    """A real folder, with the same methods for changing it as the stand-in servers have."""

    downloads = 0

    def __init__(self, root):
        self.root = root
        root.mkdir()

    def settings(self):
        return {"type": "folder", "path": str(self.root)}

    def find(self, path):
        return self.root / path.lstrip("/")

    def mkdir(self, path):
        self.find(path).mkdir(parents=True, exist_ok=True)

    def write(self, path, data):
        self.mkdir(path.rpartition("/")[0])
        self.find(path).write_bytes(data)

    def move(self, path, to):
        self.mkdir(to.rpartition("/")[0])
        self.find(path).rename(self.find(to))

    def delete(self, path):
        shutil.rmtree(self.find(path)) if self.find(path).is_dir() else self.find(path).unlink()

    def close(self):
        pass
