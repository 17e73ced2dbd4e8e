"""The serial links through the whole daemon."""

import json

from tests.daemon.motors import simulated
from tests.programs import eventually
from tests.serial_cameras.emulators import GyMcu90640, Tau2


def status(daemon):
    return json.loads(daemon.get("/api/motors/pump1"))["status"]


def test_a_serial_sensor_gives_temperatures_that_vanish_with_it(tmp_path, daemon):
    with GyMcu90640(tmp_path / "port") as sensor:
        camera = f'[motors.pump1.camera]\ntype = "serial"\nprotocol = "gy-mcu90640"\nport = "{tmp_path}/port"'
        daemon.configure(camera).start()
        eventually(lambda: daemon.metric("thermotor_region_temperature_celsius", region="frame", statistic="max"))
        sensor.unplug()
        eventually(lambda: daemon.metric("thermotor_camera_up") == 0)
        assert daemon.metric("thermotor_region_temperature_celsius") is None
        sensor.plug_in()
        eventually(lambda: daemon.metric("thermotor_camera_up"))


def test_a_control_link_calibrates_and_its_failure_spares_the_video(tmp_path, daemon, thermotor):
    with Tau2(tmp_path / "port") as core:
        daemon.configure(simulated(more=f'[motors.pump1.control]\nprotocol = "tau2"\nport = "{tmp_path}/port"')).start()
        assert eventually(lambda: daemon.metric("thermotor_camera_sensor_temperature_celsius")) == core.sensor_celsius
        thermotor("calibrate", "-c", daemon.config)
        eventually(lambda: core.calibrations)
        core.unplug()
        eventually(lambda: not status(daemon)["control"]["connected"])
        analysed = status(daemon)["frames_analysed"]
        eventually(lambda: status(daemon)["frames_analysed"] > analysed + 20)
        assert "control link is down" in thermotor("calibrate", "-c", daemon.config, status=1).stderr
        assert "FAILED  pump1 control" in thermotor("check", "-c", daemon.config, status=1).stdout
