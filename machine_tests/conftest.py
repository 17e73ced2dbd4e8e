import fcntl

import pytest

from machine_tests.daemon import Daemon
from machine_tests.guest import Guest
from machine_tests.kernel import CACHE
from machine_tests.snapshot import SHARES, take_snapshot
from tests.conftest import data_folder, motor_images, pytest_addoption  # noqa: F401


@pytest.fixture(scope="session")
def turn():
    """A second run waits: it would replace the cached files under the first one's guest."""
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.fixture(scope="session")
def snapshot(turn):
    take_snapshot()


@pytest.fixture(scope="module")
def handover(tmp_path_factory):
    """A folder for new files that the guest is to read."""
    return tmp_path_factory.mktemp("handover")


@pytest.fixture(scope="module")
def guest(snapshot, handover, tmp_path_factory):
    with Guest(tmp_path_factory.mktemp("guest"), shares=[*SHARES, handover]) as guest:
        yield guest


@pytest.fixture
def vivid(guest):
    """Loads the kernel's virtual camera. Ask for it before `daemon`, which must let go of it first."""
    yield lambda options="node_types=0x1": guest.run(f"modprobe vivid {options}")
    guest.run("for attempt in $(seq 100); do rmmod vivid && exit; sleep 0.2; done; exit 1")


@pytest.fixture
def daemon(guest):
    daemon = Daemon(guest)
    yield daemon
    daemon.kill()
    print(output := daemon.output)
    guest.run("rm -rf /tmp/state")
    assert "Traceback" not in output
