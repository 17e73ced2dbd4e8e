from contextlib import closing

import numpy as np
import pytest

from tests.serial_cameras.emulators import GyMcu90640, sensor_frame
from tests.serial_cameras.waiting import wait_until
from thermotor.cameras.base import Pace
from thermotor.cameras.serial import frames as frames_module
from thermotor.cameras.serial.frames import read_serial
from thermotor.config.serial import SerialCamera
from thermotor.domain.errors import CameraError
from thermotor.domain.units import Unit


def open_sensor(port, pace=None):
    return closing(read_serial(SerialCamera(type="serial", protocol="gy-mcu90640", port=port), pace or Pace()))


def next_intact(frames):
    return next(filter(None, frames))()


@pytest.mark.parametrize("listens", [True, False])
def test_frames_show_the_scene_in_celsius(port, listens):
    with GyMcu90640(port, listens=listens) as sensor, open_sensor(port) as frames:
        frame = next_intact(frames)
    assert frame.unit is Unit.CELSIUS
    np.testing.assert_allclose(frame.heat, sensor.celsius, atol=0.006)


def test_only_the_rate_and_streaming_are_commanded(port):
    with GyMcu90640(port) as sensor, open_sensor(port) as frames:
        next_intact(frames)
        wait_until(lambda: sensor.received)
    assert sensor.received.hex(" ") == "a5 25 03 cd a5 35 02 dc"


def test_a_damaged_frame_is_counted_and_the_stream_goes_on(port):
    with GyMcu90640(port) as sensor, open_sensor(port) as frames:
        next_intact(frames)
        sensor.garbage = sensor_frame(sensor.celsius)[:-100]
        wait_until(lambda: next(frames) is None)
        sensor.celsius, sensor.garbage = np.full((24, 32), 70), None
        assert next_intact(frames).heat.min() == 70


@pytest.mark.parametrize(("fault", "value", "fix"), [("is_mute", True, "power"), ("garbage", b"\xf0" * 99, "baud")])
def test_a_stall_names_its_likely_cause(port, monkeypatch, fault, value, fix):
    monkeypatch.setattr(frames_module, "_PATIENCE_SECONDS", 0)
    sensor = GyMcu90640(port)
    setattr(sensor, fault, value)
    with sensor, open_sensor(port) as frames, pytest.raises(CameraError, match=fix):
        next(frames)


def test_stopping_does_not_wait_for_a_frame(port):
    pace = Pace()
    with GyMcu90640(port) as sensor, open_sensor(port, pace) as frames:
        next_intact(frames)
        sensor.is_mute = True
        pace.stop.set()
        assert len(list(frames)) <= 2


def test_open_errors_give_the_fix(port):
    with open_sensor(port) as frames, pytest.raises(CameraError, match="is not there"):
        next(frames)
    with GyMcu90640(port), open_sensor(port) as first, open_sensor(port) as second:
        next(first)
        with pytest.raises(CameraError, match="is busy"):
            next(second)
    port.touch()
    with open_sensor(port) as frames, pytest.raises(CameraError, match="not a working serial port"):
        next(frames)


def test_200_unpluggings_leak_nothing(port, count_resources):
    before, errors = count_resources(), []
    for _ in range(200):
        with GyMcu90640(port, fps=500) as sensor, open_sensor(port) as frames:
            next_intact(frames)
            sensor.unplug()
            with pytest.raises(CameraError, match="unplugged") as error:
                list(frames)
            # Its traceback keeps alive any port that was not closed.
            errors.append(error)
    assert count_resources() == before
