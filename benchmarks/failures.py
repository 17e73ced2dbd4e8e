"""From a camera's failure to its report on MQTT, and from its return to the next frame. UVC is a fake driver."""

import json
import os
import signal
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cameras.fakes import DRIVER, FakeDevice, children_of
from tests.cameras.streams import PASSWORD, Ffmpeg, MediaMtx
from tests.programs import HOST, Mosquitto, Subscriber, Thermotor, eventually
from tests.serial_cameras.emulators import GyMcu90640
from thermotor.simulation.standard import SimulatedMotor

REPEATS = 3


class LiveSensor(GyMcu90640):
    """A picture without noise would count as frozen."""

    motor = SimulatedMotor((32, 24), condition="healthy")

    def _step(self):
        self.celsius = self.motor.picture()
        super()._step()


def seconds_until(action, probe):
    started = time.monotonic()
    action()
    eventually(probe)
    return time.monotonic() - started


def time_failure(subscriber, motor, name, fail, mend):
    def is_well():
        status = subscriber.latest(f"{motor}/status")
        return status.get("camera_up") and status["health"] != "failure" and not status["detail"]

    eventually(is_well)
    times = [(seconds_until(fail, lambda: not is_well()), seconds_until(mend, is_well)) for _ in range(REPEATS)]
    reported, healed = map(max, zip(*times, strict=True))
    print(f"{motor:7}{name:28}reported within {reported:.1f} s, healed within {healed:.1f} s", flush=True)


def private_megabytes(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Private_Dirty")) * 1024 / 1e6


def run(inputs):
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, pictures = Path(scratch), inputs.data.resolve() / "motor/Noload"
        broker, daemon, server, encoder = programs = [kind(folder) for kind in (Mosquitto, Thermotor, MediaMtx, Ffmpeg)]
        for program in programs:
            stack.callback(program.kill)
        device, sensor = FakeDevice(folder / "dev/video0").set(), stack.enter_context(LiveSensor(folder / "port"))
        encoder.stream(pictures, server.start())
        cameras = {
            "uvc": device.settings(),
            "serial": {"type": "serial", "protocol": "gy-mcu90640", "port": str(sensor.port)},
            "rtsp": {"type": "rtsp", "url": f"rtsp://viewer@{HOST}:{server.port}/motor", "password": PASSWORD},
        }
        lines = (f"motors.{m}.camera.{key} = {json.dumps(value)}" for m in cameras for key, value in cameras[m].items())
        daemon.configure("", broker.start(), top="\n".join(lines)).start(DRIVER)
        subscriber = Subscriber(broker.port, "thermotor/+/+/status")
        stack.callback(subscriber.close)

        def reader():
            return children_of(daemon.process.pid)[0]

        def restart_server():
            encoder.kill()
            encoder.stream(pictures, server.start())

        for failure in (
            ("uvc", "unplugged", device.unplug, device.set),
            ("uvc", "stalled", lambda: device.set("hang"), device.set),
            ("uvc", "short frames", lambda: device.set("cut"), device.set),
            ("uvc", "damaged frames", lambda: device.set("damage"), device.set),
            ("uvc", "changed resolution", lambda: device.set(size=(320, 240)), device.set),
            ("uvc", "frozen", lambda: device.set("freeze"), device.set),
            ("serial", "unplugged", sensor.unplug, sensor.plug_in),
            ("serial", "silent", lambda: setattr(sensor, "is_mute", True), lambda: setattr(sensor, "is_mute", False)),
            ("rtsp", "server killed", server.kill, restart_server),
            ("rtsp", "a read that never returns", lambda: os.kill(reader(), signal.SIGSTOP), lambda: None),
        ):
            time_failure(subscriber, *failure)
        print(f"An RTSP camera's process, at 320x240: {private_megabytes(reader()):.0f} MB of its own")
