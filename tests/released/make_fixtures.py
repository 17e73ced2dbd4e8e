"""Writes the fixtures in this folder with version 0.1.0 (commit 0c4ce1f), from drawn pictures.

    mkdir RELEASED && git archive 0c4ce1f src | tar -x -C RELEASED
    PYTHONPATH=RELEASED/src python -m tests.released.make_fixtures

The fixtures stand for what users have on their disks, so never make them with newer code.
"""

import json
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from thermotor.cameras.simulation import SimulatedMotor  # where 0.1.0 has it

from tests.programs import THERMOTOR, Mosquitto, Thermotor, eventually

HERE = Path(__file__).parent
SIZE = (160, 120)
RULES = """
    rules.hot = {type = "level", warning = 70, dwell_seconds = 0.2}
    rules.latching = {type = "level", critical = 70, dwell_seconds = 0.2, latching = true}
"""


def draw(folder, *acts):
    """Each act is a condition and a number of pictures."""
    folder.mkdir(parents=True)
    conditions = [condition for condition, count in acts for _ in range(count)]
    for number, condition in enumerate(conditions):
        cv2.imwrite(folder / f"{number}.tiff", SimulatedMotor(SIZE, condition=condition, seed=number).picture())
    return folder


def run(*arguments):
    subprocess.run([THERMOTOR, *map(str, arguments)], check=True)


def motor(name, folder, more=""):
    return f"""
        [motors.{name}]
        model = "{HERE / "model.npz"}"
        camera = {{type = "files", path = "{folder}", fps = 20, temperatures = true}}
        alarm = {{raise_after_seconds = 0.2, clear_after_seconds = 0.2, no_frames_after_seconds = 9999}}
        {more}
    """


def main(scratch):
    for condition in ("healthy", "fan_failure"):
        draw(scratch / "labelled" / condition, (condition, 6))
    run("train", scratch / "labelled", "-o", HERE / "model.npz", "--description", "Drawn motors, trained by 0.1.0")

    failing = draw(scratch / "failing", ("fan_failure", 200))
    recovering = draw(scratch / "recovering", ("fan_failure", 40), ("healthy", 160))
    steady = draw(scratch / "steady", ("healthy", 200))
    np.savez_compressed(HERE / "steady_frame.npz", celsius=cv2.imread(steady / "0.tiff", cv2.IMREAD_UNCHANGED))

    daemon, never_started = Thermotor(scratch), Mosquitto(scratch)
    motors = motor("failing", failing, RULES) + motor("recovered", recovering, RULES) + motor("steady", steady)
    daemon.configure(motors, never_started, top="snapshot_megabytes = 0")
    run("commission", steady, "--motor", "steady", "--interval-seconds", 5, "-c", daemon.config)

    def get(path):
        return json.loads(daemon.get(f"/api/{path}"))

    try:
        daemon.start()
        eventually(lambda: [each["state"] for each in get("motors/recovered")["alarms"]["alarms"]] == ["latched"])
        run("alarms", "acknowledge", "failing", "hot", "--note", "Geprüft", "-c", daemon.config)
        run("alarms", "shelve", "steady", "monitor", "--minutes", 7 * 1440, "-c", daemon.config)
        eventually(lambda: not any(each["status"]["camera_up"] for each in get("motors")["motors"].values()))
        expected = {
            "unix_seconds": time.time(),
            "alarms": {name: state["alarms"] for name, state in get("motors")["motors"].items()},
            "events": get("events")[::-1],
            "trends": {period: get(f"motors/failing/trends/{period}") for period in ("hour", "day", "month")},
        }
        daemon.terminate()
    finally:
        daemon.kill()
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    shutil.rmtree(HERE / "state", ignore_errors=True)
    shutil.copytree(daemon.folder / "state", HERE / "state", ignore=shutil.ignore_patterns("*.sock"))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
