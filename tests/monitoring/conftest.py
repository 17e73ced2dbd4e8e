import pytest

from tests.monitoring.plant import Laboratory


@pytest.fixture(scope="session")
def lab(motor_images):
    return Laboratory(motor_images)
