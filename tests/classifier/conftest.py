import pytest

from tests.classifier.motors import labelled_folder
from thermotor import Model


@pytest.fixture(scope="session")
def drawn_folder(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("drawn"))


@pytest.fixture(scope="session")
def drawn_model_file(thermotor, drawn_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "drawn.npz"
    thermotor("train", drawn_folder, "-o", path, "--seed", 3, "--description", "Drawn motors")
    return path


@pytest.fixture(scope="session")
def drawn_model(drawn_model_file):
    return Model.load(drawn_model_file)
