import json
from pathlib import Path

import numpy as np

from thermotor.simulation.standard import SimulatedMotor

DRIVER = {"PYTHONPATH": str(Path(__file__).with_name("fake_driver"))}


class FakeDevice:
    """A Y16 camera in hundredths of a kelvin, which sees the drawn motor."""

    def __init__(self, path):
        self.path = path
        self.path.parent.mkdir(exist_ok=True)

    def set(self, does="stream", size=(160, 120), **more):
        frames = self.path.with_name(f"frames{size[0]}.npy")
        if not frames.exists():
            motor = SimulatedMotor(size, condition="healthy")
            np.save(frames, np.array([(motor.picture() + 273.15) * 100 for _ in range(5)], np.uint16))
        draft = self.path.with_name("draft")
        draft.write_text(json.dumps({"does": does, "format": "Y16", "size": size, "frames": str(frames), **more}))
        draft.replace(self.path)
        return self

    def unplug(self):
        self.path.unlink()

    def settings(self, **more):
        return {"type": "uvc", "device": str(self.path), "profile": "y16", "kelvin_per_count": 0.01, **more}


def children_of(pid):
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def resources_of(pid="self"):
    """Threads, descriptors and child processes."""
    threads, descriptors = (len(list(Path(f"/proc/{pid}/{name}").iterdir())) for name in ("task", "fd"))
    return threads, descriptors, len(children_of(pid))
