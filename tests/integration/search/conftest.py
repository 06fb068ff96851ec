import os
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.support.rig import Rig
from tests.support.sources.local_folder import LocalFolder


@pytest.fixture(scope="module")
def share(request, services, tmp_path_factory):
    """A rig that has synced the module's `FILES`, which last changed on the days in its `CHANGED`, if it has that."""
    with closing(Rig(services, root := tmp_path_factory.mktemp("search"))) as rig:
        rig.folder = rig.add(LocalFolder(root / "share"), readers=["anyone"])
        for path, text in request.module.FILES.items():
            rig.folder.write(path, text.encode())
        for path, day in getattr(request.module, "CHANGED", {}).items():
            moment = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp()
            os.utime(rig.folder.find(path), (moment, moment))
        rig.config |= getattr(request.module, "CONFIG", {})
        rig.sync()
        rig.request("POST", "/{}/_refresh")
        yield rig
