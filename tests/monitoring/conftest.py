import pytest

from tests.monitoring.laboratory import Laboratory


@pytest.fixture(scope="session")
def lab(motor_images):
    return Laboratory(motor_images)
