import threading
from contextlib import closing, contextmanager

import pytest

from tests.serial_cameras.emulators import Boson, PelcoD, Tau2
from tests.serial_cameras.waiting import wait_until
from thermotor.cameras.serial import control, cores
from thermotor.cameras.serial.control import ControlLink, ControlStatus, probe_control
from thermotor.cameras.serial.port import Port
from thermotor.config.serial import ControlSettings
from thermotor.system.backoff import Backoff

EMULATORS = {"pelco-d": PelcoD, "tau2": Tau2, "boson": Boson}
each_protocol = pytest.mark.parametrize("protocol", EMULATORS)
each_flir_protocol = pytest.mark.parametrize("protocol", ["tau2", "boson"])


@pytest.fixture(autouse=True)
def _hurry(monkeypatch):
    monkeypatch.setattr(control, "_SHUTTER_POLL_SECONDS", 0.002)
    monkeypatch.setattr(control, "_TEMPERATURE_POLL_SECONDS", 0.02)
    monkeypatch.setattr(control, "Backoff", lambda *_: Backoff(0.002, 0.01))
    monkeypatch.setattr(cores, "_REPLY_WAIT_SECONDS", 0.3)


@contextmanager
def running_link(protocol, port, **changes):
    stop = threading.Event()
    link = ControlLink(str(port), ControlSettings(protocol=protocol, port=port).model_copy(update=changes), stop)
    link.start()
    try:
        yield link
    finally:
        stop.set()
        link.join(20)
    assert not link.is_alive()


@pytest.mark.parametrize(
    ("protocol", "status"),
    [
        ("pelco-d", ControlStatus(True)),
        ("tau2", ControlStatus(True, "FLIR Tau, serial number 271828", 38.0)),
        ("boson", ControlStatus(True, "FLIR Boson 20640A050, serial number 93588", 38.0)),
    ],
)
def test_a_probe_reads_the_core_and_does_not_calibrate(port, protocol, status):
    with EMULATORS[protocol](port) as core:
        assert probe_control(ControlSettings(protocol=protocol, port=port, calibrate_every_seconds=5)) == status
    assert core.calibrations == 0


def test_a_probe_explains_a_missing_port_and_a_wrong_protocol(port):
    settings = ControlSettings(protocol="boson", port=port)
    assert "is not there" in probe_control(settings).problem
    with Tau2(port):
        assert "nothing answers" in probe_control(settings).problem


@each_protocol
def test_calibrating_on_request(port, protocol):
    with EMULATORS[protocol](port) as core, running_link(protocol, port) as link:
        wait_until(lambda: link.status.connected)
        assert not link.is_calibrating
        link.calibrate()
        wait_until(lambda: link.is_calibrating)
        wait_until(lambda: not link.is_calibrating)
    assert core.calibrations == 1


def test_calibrating_on_a_schedule_at_another_address(port):
    with PelcoD(port, address=2) as core, running_link("pelco-d", port, address=2, calibrate_every_seconds=0.1):
        wait_until(lambda: core.calibrations >= 2)
    assert core.received == bytes.fromhex("FF 02 00 07 00 65 6E") * core.calibrations


@each_flir_protocol
def test_the_core_is_watched(port, protocol):
    with EMULATORS[protocol](port) as core, running_link(protocol, port) as link:
        wait_until(lambda: link.status.sensor_celsius == 38)
        core.sensor_celsius, core.is_shutter_closed = -7.5, True
        wait_until(lambda: link.is_calibrating and link.status.sensor_celsius == -7.5)
        core.is_shutter_closed = False
        wait_until(lambda: not link.is_calibrating)
    assert core.calibrations == 0


@each_flir_protocol
def test_a_late_reply_does_not_put_the_link_one_behind(port, protocol):
    settings = ControlSettings(protocol=protocol, port=port)
    with EMULATORS[protocol](port) as emulator, closing(Port(port, settings.baud)) as opened:
        core = cores.core_on(opened, settings, threading.Event())
        emulator.delays_next_reply = True
        with pytest.raises(cores.NoReplyError):
            core.read_sensor_celsius()
        for celsius in (40, 41):
            emulator.sensor_celsius = celsius
            assert core.read_sensor_celsius() == celsius


def test_one_late_reply_does_not_drop_the_link(port, caplog):
    with Boson(port) as core, running_link("boson", port) as link:
        wait_until(lambda: link.status.connected)
        core.delays_next_reply, requests = True, core.requests
        wait_until(lambda: core.requests > requests + 5)
    assert "no control link" not in caplog.text


def test_refusals_leave_the_link_up(port):
    with Tau2(port) as core:
        core.refused_functions = {0x0C, 0x20}
        with running_link("tau2", port) as link:
            link.calibrate()
            wait_until(lambda: link.status.problem)
            assert link.status.connected
            assert link.status.sensor_celsius is None
            assert "cannot calibrate" in link.status.problem


def test_a_core_that_falls_silent_is_reported_and_heals(port):
    with Boson(port) as core, running_link("boson", port) as link:
        wait_until(lambda: link.status.connected)
        core.is_mute = True
        wait_until(lambda: not link.status.connected)
        assert "nothing answers" in link.status.problem
        assert link.status.sensor_celsius is None
        core.is_mute = False
        wait_until(lambda: link.status.connected and link.status.problem is None)


@pytest.mark.parametrize(("protocol", "cycles"), [("pelco-d", 3), ("tau2", 3), ("boson", 200)])
def test_unplugging_leaks_nothing_and_logs_each_cause_once(port, protocol, cycles, count_resources, caplog):
    before = count_resources()
    with running_link(protocol, port) as link:
        for _ in range(cycles):
            with EMULATORS[protocol](port):
                wait_until(lambda: link.status.connected)
            wait_until(lambda: link.status.problem)
    assert count_resources() == before
    causes = [message for message in caplog.messages if "no control link" in message]
    assert 1 <= len(causes) == len(set(causes)) <= 5
