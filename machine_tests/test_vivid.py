"""The real command against the kernel's virtual camera."""

import base64
import re

import cv2
import numpy as np
import pytest

from machine_tests.daemon import CONFIG, camera_section, configure, keep_moving
from machine_tests.snapshot import ENVIRONMENT, THERMOTOR_COMMAND
from tests.programs import eventually

SMALL = [320, 180]
CHECK = f"{THERMOTOR_COMMAND} check --config {CONFIG}"
DRIVER = "/sys/bus/platform/drivers/vivid"


def driver_setting(guest, option, device="/dev/video0"):
    return guest.run(f"/usr/bin/v4l2-ctl -d {device} {option}")


def brightest_count(guest):
    """As v4l2-ctl reads it. Its bytes differ, so a swapped or a lost byte shows."""
    driver_setting(guest, "--set-fmt-video 'pixelformat=Y16 ' --stream-mmap --stream-count 1 --stream-to frame")
    count = int(np.frombuffer(base64.b64decode(guest.run("base64 frame")), "<u2").max())
    assert count >> 8 != count & 0xFF
    return count


def test_y16_and_yuyv_are_read_and_only_calibrated_counts_are_celsius(guest, vivid, daemon):
    vivid("n_devs=3 node_types=0x1,0x1,0x1 multiplanar=1,1,1")
    driver_setting(guest, "--set-ctrl saturation=0", "/dev/video2")  # coloured bars are in no palette
    for number in range(3):
        keep_moving(guest, f"/dev/video{number}")
    white_bar = brightest_count(guest)
    daemon.start(
        camera_section("counts", "/dev/video0", profile="y16", size=SMALL),
        camera_section("celsius", "/dev/video1", profile="y16", size=SMALL, kelvin_per_count=0.02),
        camera_section("levels", "/dev/video2", format="YUYV", size=SMALL, palette="white-hot"),
    )
    readings = {}
    for number, (motor, fourcc) in enumerate({"counts": "Y16 ", "celsius": "Y16 ", "levels": "YUYV"}.items()):
        daemon.wait_for_frames(motor)
        readings[motor] = daemon.wait_for_temperatures(motor)
        assert re.search(f"320/180.*'{fourcc}'", driver_setting(guest, "-V", f"/dev/video{number}"), re.DOTALL)

    assert [each["unit"] for each in readings.values()] == ["levels", "celsius", "levels"]
    assert readings["counts"]["regions"]["frame"]["max"] == white_bar
    assert readings["celsius"]["regions"]["frame"]["max"] == pytest.approx(white_bar * 0.02 - 273.15, abs=0.01)


def test_the_daemon_recovers_from_an_unbound_driver_and_leaks_nothing(guest, vivid, daemon):
    vivid()
    daemon.start(camera_section(profile="y16", size=SMALL), "[motors.pump1.alarm]\nno_frames_after_seconds = 1\n")
    daemon.wait_for_frames()

    def unplug_and_plug_in():
        guest.run(f"echo vivid.0 > {DRIVER}/unbind")
        daemon.wait_for_problem("/dev/video0 is not there")
        daemon.wait_until(lambda: daemon.metric("thermotor_camera_up") == 0)
        daemon.wait_until(lambda: daemon.state()["alarms"]["alarms"])
        guest.run(f"echo vivid.0 > {DRIVER}/bind")
        keep_moving(guest)
        daemon.wait_for_frames(count=2)

    unplug_and_plug_in()  # the first alarm starts the storage thread, which stays
    before = daemon.resources()
    for _ in range(4):
        unplug_and_plug_in()
    print("threads, descriptors, children:", before, daemon.resources())
    assert daemon.resources() == before
    assert daemon.state()["status"]["detail"] is None


@pytest.mark.parametrize("keys", [{"format": "MJPG"}, {"format": "YUYV", "size": [256, 192]}], ids=["format", "size"])
def test_a_mode_that_the_camera_lacks_is_refused_with_those_that_it_has(vivid, daemon, keys):
    vivid()
    daemon.start(camera_section(**keys))
    problem = daemon.wait_for_problem("not the configured format and size")
    assert re.search(r"It offers: YUYV, UYVY, .*Y16, Y16-BE, .* 320x180 640x360 ", problem)
    assert daemon.metric("thermotor_frames_analysed_total") == 0


def test_a_busy_device_gives_its_fix_and_is_read_once_it_is_free(guest, vivid, daemon):
    vivid()
    rival = guest.start("/usr/bin/v4l2-ctl --stream-mmap", "/tmp/rival.log")
    try:
        eventually(lambda: "<" in guest.run("cat /tmp/rival.log"))  # its mark for a frame
        daemon.start(camera_section(profile="y16", size=SMALL))
        assert "sudo fuser -v /dev/video0" in daemon.wait_for_problem("/dev/video0 is busy")
    finally:
        guest.kill(rival)
    daemon.wait_for_frames()


def test_permission_denied_gives_a_fix_that_works(guest, vivid):
    vivid()
    guest.run("chgrp video /dev/video0; chmod 660 /dev/video0")  # as udev would
    configure(guest, camera_section(profile="y16", size=SMALL))
    as_nobody = "/usr/bin/setpriv --reuid nobody --regid nogroup"
    guest.run(f"chmod -R a+rwX {ENVIRONMENT['NUMBA_CACHE_DIR']}")  # numba ignores a cache that it cannot write
    refusal = guest.run(f"{as_nobody} --clear-groups {CHECK}", status=1)
    assert "no permission to open /dev/video0. Join its group (sudo usermod -aG video $USER)" in refusal
    assert "320x180 in counts" in guest.run(f"{as_nobody} --groups video {CHECK}")


def test_cameras_saves_a_picture_and_prints_a_block_that_check_loads(guest, vivid):
    vivid("")  # with its output, radio, metadata and touch nodes, none of which is a camera
    listing = guest.run(f"{THERMOTOR_COMMAND} cameras")
    print(listing)
    assert re.findall(r'device = "(.*)"', listing) == ["/dev/video0"]
    assert "# vivid-000-vid-cap\n" in listing
    assert "Test picture: motor1.png" in listing

    png = base64.b64decode(guest.run("base64 motor1.png"))
    picture = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    bars = picture[-1, picture.shape[1] // 16 :: picture.shape[1] // 8].tolist()
    assert bars == sorted(set(bars), reverse=True), "vivid's eight bars darken from left to right"

    configure(guest, listing)
    assert re.search(r"ok +motor1 camera: \d+x\d+ in counts", guest.run(CHECK))


@pytest.mark.parametrize(("standard", "rows"), [("NTSC", 480), ("PAL", 576)])
def test_input_and_standard_select_the_tv_input(guest, vivid, standard, rows):
    vivid()
    other = {"PAL": "ntsc", "NTSC": "pal"}[standard]
    driver_setting(guest, f"--set-input 1 --set-standard {other}")
    driver_setting(guest, "--set-input 0")
    configure(guest, camera_section(profile="y16", input=1, standard=standard, size=[720, rows]))
    assert f"720x{rows} in counts" in guest.run(CHECK)
    assert "Video input : 1 (TV" in driver_setting(guest, "--get-input")
    assert standard in driver_setting(guest, "--get-standard")


def test_a_standard_on_a_webcam_input_is_refused(guest, vivid):
    vivid()
    configure(guest, camera_section(profile="y16", standard="PAL"))
    assert "/dev/video0 refuses that input or standard" in guest.run(CHECK, status=1)
