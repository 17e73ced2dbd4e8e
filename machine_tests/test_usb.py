"""The real command against the kernel's USB stack, its uvcvideo driver and udev. Only the camera is emulated."""

import json
import shutil
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest

from machine_tests.daemon import CONFIG, camera_section, configure
from machine_tests.snapshot import PYTHON_COMMAND, THERMOTOR_COMMAND
from thermotor.classifier.training.dataset import open_dataset
from thermotor.simulation.standard import SimulatedMotor

PAL_SIZE = (720, 576)
GRABBER, LEPTON, TC001 = "534d:0021", "1e4e:0100", "0bda:5830"
numbers = count()


class UsbCamera:
    def __init__(self, guest, handover, frames, **settings):
        self._guest, self._pid = guest, None
        self._folder = handover / f"camera{next(numbers)}"
        self._folder.mkdir()
        names = [str(self._folder / str(number)) for number in range(len(frames))]
        for name, frame in zip(names, frames, strict=True):
            frame.tofile(name)
        self._does = f"/tmp/{self._folder.name}"
        self._program = shutil.copy(Path(__file__).with_name("usb_camera.py"), self._folder)
        self._settings = {"port": 0, "serial": "A1", "frames": names, "does": self._does} | settings
        self.by_id = f"/dev/v4l/by-id/usb-Emulated_Camera_{self._settings['serial']}-video-index0"

    def plug_in(self):
        self.set("stream")
        self._guest.write(f"{self._does}.json", json.dumps(self._settings))
        self._pid = self._guest.start(f"{PYTHON_COMMAND} {self._program} {self._does}.json", f"{self._does}.log")
        self._guest.run(f"until [ -e {self.by_id} ]; do kill -0 {self._pid} || ! cat {self._does}.log; sleep 0.2; done")
        return self

    def unplug(self):
        if self._pid:
            self._guest.kill(self._pid)
            self._guest.run(f"while [ -L {self.by_id} ]; do sleep 0.2; done")
        self._pid = None

    def set(self, does):
        self._guest.write(self._does, does)

    @property
    def node(self):
        return self._guest.run(f"readlink -f {self.by_id}").strip()


@pytest.fixture(scope="module")
def usb(guest):
    # With nodrop, which is the default in newer kernels, uvcvideo hands over the frames that it knows to be bad.
    guest.run("""
        mkdir -p /run; mount -t tmpfs run /run
        modprobe vhci-hcd; modprobe uvcvideo nodrop=1
        /usr/lib/systemd/systemd-udevd --daemon
    """)


@pytest.fixture
def plug_in(usb, guest, handover):
    def plug_in(frames, **settings):
        cameras.append(UsbCamera(guest, handover, frames, **settings))
        return cameras[-1].plug_in()

    cameras = []
    yield plug_in
    print(guest.run("cat /tmp/camera*.log; dmesg -c | tail -40"))
    for camera in cameras:
        camera.unplug()


def lepton(condition, **more):
    """With its telemetry rows, which say that the counts are hundredths of a kelvin."""
    motor, words = SimulatedMotor((160, 120), condition=condition), np.zeros((5, 122, 160), "<u2")
    words[:, :120] = [(motor.picture() + 273.15) * 100 for _ in words]
    words[:, 121, 48:50] = 1
    return {"frames": words, "usb_id": LEPTON, "format": "Y16", "size": (160, 122), **more}


def hottest_celsius(daemon, motor="pump1"):
    return daemon.wait_for_temperatures(motor)["regions"]["frame"]["max"]


def test_cameras_recognises_a_tc001_and_a_lepton_and_its_listing_is_a_configuration(data_folder, guest, plug_in):
    raw = np.fromfile(data_folder("raw-frames") / "tc001.raw", np.uint8)[-256 * 384 * 2 :]
    cameras = [
        plug_in([raw], usb_id=TC001, format="YUYV", size=(256, 384)),
        plug_in(**lepton("healthy", port=1, serial="B2")),
    ]
    listing = guest.run(f"{THERMOTOR_COMMAND} cameras")
    print(listing)
    assert listing.count("[motors.") == listing.count("# Recognised") == 2, "the metadata nodes are no cameras"
    for camera, profile in zip(cameras, ("p2-pro", "lepton3"), strict=True):
        assert f'device = "{camera.by_id}"\nprofile = "{profile}"' in listing
    assert "from 16.0 to 44.5 celsius" in listing
    configure(guest, listing)
    checks = guest.run(f"{THERMOTOR_COMMAND} check --config {CONFIG}")
    assert "256x192 in celsius" in checks
    assert "160x120 in celsius" in checks


@pytest.mark.parametrize("fourcc", ["YUYV", "MJPG"])
def test_the_real_pictures_through_a_grabber(motor_images, guest, plug_in, fourcc):
    """The bundled model was trained on them, so this tests the way to the verdict, and not accuracy."""

    def encode(path):
        picture = cv2.resize(cv2.imread(path), PAL_SIZE)
        return cv2.imencode(".jpg", picture)[1] if fourcc == "MJPG" else cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_YUYV)

    sections, pictures = [], open_dataset(motor_images).pictures
    for port, (condition, paths) in enumerate(pictures.items()):
        frames = [encode(path) for path in paths[::10]]
        camera = plug_in(frames, usb_id=GRABBER, format=fourcc, size=PAL_SIZE, port=port, serial=condition)
        sections.append(camera_section(condition, camera.by_id, profile="dali-t8"))
    configure(guest, *sections)
    lines = guest.run(f"{THERMOTOR_COMMAND} check --config {CONFIG}").splitlines()
    assert {line.split()[1]: line.split()[-1] for line in lines if " camera: " in line} == {c: c for c in pictures}


def test_a_camera_that_comes_back_under_another_number_is_followed_and_the_usurper_is_not_read(plug_in, daemon):
    camera = plug_in(**lepton("healthy"))
    first_node = camera.node
    daemon.start(camera_section(device=first_node, profile="lepton3"))
    healthy_celsius, before = hottest_celsius(daemon), daemon.resources()

    camera.unplug()
    daemon.wait_for_problem("is not there")
    assert plug_in(**lepton("locked_rotor", port=1, serial="B2")).node == first_node
    daemon.wait_until(lambda: daemon.metric("thermotor_camera_up") == 0)
    assert camera.plug_in().node != first_node
    daemon.wait_for_frames()
    assert hottest_celsius(daemon) == pytest.approx(healthy_celsius, abs=1)
    assert daemon.resources()[1:] == before[1:]


@pytest.mark.parametrize(("does", "words"), [("hang", "has stalled"), ("cut", "only short"), ("damage", "only short")])
def test_a_failing_camera_is_reported_spares_its_neighbour_and_heals(plug_in, daemon, does, words):
    camera, neighbour = plug_in(**lepton("healthy")), plug_in(**lepton("healthy", port=1, serial="B2"))
    daemon.start(
        camera_section(device=camera.by_id, profile="lepton3"),
        camera_section("other", neighbour.by_id, profile="lepton3"),
    )
    daemon.wait_for_frames()
    camera.set(does)
    daemon.wait_for_problem(words)
    analysed = daemon.metric("thermotor_frames_analysed_total", motor="pump1")
    daemon.wait_for_frames("other")
    assert daemon.metric("thermotor_frames_analysed_total", motor="pump1") == analysed
    camera.set("stream")
    daemon.wait_for_frames()
