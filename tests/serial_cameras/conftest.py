import gc
import threading
from pathlib import Path

import pytest


@pytest.fixture
def port(tmp_path):
    return tmp_path / "port"


@pytest.fixture
def count_resources():
    def count():
        return len(list(Path("/proc/self/fd").iterdir())), threading.active_count()

    # pyserial closes a port when it is collected, which would hide one that was left open.
    gc.collect()
    gc.disable()
    yield count
    gc.enable()
