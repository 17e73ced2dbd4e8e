import shutil

import pytest

from tests.deploy.shipped import DEPLOY, output_of


@pytest.fixture
def compose_folder(tmp_path):
    """A copy of deploy/compose, with its neighbours, in which make-secrets has run."""
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns("secrets")) / "compose"
    output_of(folder / "make-secrets")
    return folder
