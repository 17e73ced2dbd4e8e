"""The real pictures as PAL video, from vivid's S-Video output through the kernel to its S-Video input.

The bundled model was trained on them, so this tests the way from the driver to the verdict, and not accuracy.
"""

from contextlib import contextmanager

import cv2

from machine_tests.daemon import CONFIG, camera_section
from machine_tests.snapshot import THERMOTOR_COMMAND
from thermotor.classifier.training.dataset import open_dataset

PAL_SIZE = (720, 576)
# One input and one output, which like a cheap grabber cannot scale.
GRABBER = "node_types=0x101 num_inputs=1 input_types=2 num_outputs=1 output_types=0 ccs_cap_mode=0 ccs_out_mode=0"
FRAMES_PER_CONDITION = 5
COOL_FAULTS = ["short_a_10", "short_ac_10", "short_abc_10", "short_a_30"]
OTHERS = ["healthy", "short_ac_30", "fan_failure", "short_a_50", "short_abc_30", "locked_rotor", "short_ab_50"]


@contextmanager
def playing(guest, paths, file):
    pictures = [cv2.resize(cv2.imread(path), PAL_SIZE) for path in paths[:: len(paths) // FRAMES_PER_CONDITION]]
    file.write_bytes(b"".join(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_YUYV).tobytes() for picture in pictures))
    command = f"/usr/bin/v4l2-ctl -d /dev/video1 --stream-out-mmap --stream-from {file} --stream-loop"
    player = guest.start(command, "/tmp/player.log")
    try:
        yield
    finally:
        guest.kill(player)


def test_each_condition_is_diagnosed_through_the_dali_profile(motor_images, guest, handover, vivid, daemon):
    pictures = open_dataset(motor_images).pictures
    vivid(GRABBER)
    guest.run("/usr/bin/v4l2-ctl -d /dev/video0 --set-ctrl loop_video=1,osd_text_mode=2")  # no text over the picture
    daemon.start(camera_section(profile="dali-t8", format="YUYV", standard="PAL"))

    for condition in OTHERS:
        with playing(guest, pictures[condition], handover / condition):
            daemon.wait_until(lambda wanted=condition: daemon.state()["diagnosis"]["condition"] == wanted)

    # The daemon names a cool fault only after a long steady run. `check` asks it for a frame, and judges that alone.
    for condition in COOL_FAULTS:
        with playing(guest, pictures[condition], handover / condition):
            daemon.wait_for_frames()
            assert f"the first frame is {condition}\n" in guest.run(f"{THERMOTOR_COMMAND} check --config {CONFIG}")
