import pytest

from tests.programs import Mosquitto, Prometheus, Subscriber, Thermotor


@pytest.fixture
def running(request, tmp_path):
    """Makes a program's wrapper, and kills the program after the test."""

    def make(kind, *arguments):
        program = kind(tmp_path, *arguments)
        request.addfinalizer(program.kill)
        return program

    return make


@pytest.fixture
def broker(running):
    return running(Mosquitto).start()


@pytest.fixture
def prometheus(running):
    return running(Prometheus)


@pytest.fixture
def daemon(running):
    program = running(Thermotor)
    yield program
    assert "Traceback" not in program.output, program.output


@pytest.fixture
def subscribe(request):
    def make(broker, *arguments, **options):
        subscriber = Subscriber(broker.port, *arguments, **options)
        request.addfinalizer(subscriber.close)
        return subscriber

    return make
