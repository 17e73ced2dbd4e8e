import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

THERMOTOR = Path(sys.executable).with_name("thermotor")
NO_DATA = (
    "needs the real images: download doi:10.17632/m4sbt8hbvk.1 into DIR/motor and set "
    "THERMOTOR_TEST_DATA=DIR (docs/development.md)"
)


def pytest_addoption(parser):
    parser.addoption("--require-data", action="store_true", help="Fail where real images are missing.")


@pytest.fixture(scope="session")
def data_folder(request):
    """Gives a subfolder of the real data, or skips the test."""

    def find(name):
        root = os.environ.get("THERMOTOR_TEST_DATA")
        if not root or not (Path(root) / name).is_dir():
            (pytest.fail if request.config.getoption("--require-data") else pytest.skip)(NO_DATA)
        return Path(root).resolve() / name

    return find


@pytest.fixture(scope="session")
def motor_images(data_folder):
    return data_folder("motor")


@pytest.fixture(scope="session")
def thermotor():
    """Runs the installed command, and checks that it never ends in a traceback."""

    def run(*arguments, status=0, **options):
        command = [THERMOTOR, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
