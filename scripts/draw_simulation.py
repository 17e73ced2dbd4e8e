"""Draws the training pictures of the `bundled:simulated` model into a folder."""

import sys
from pathlib import Path

import numpy as np

from thermotor.imaging.pictures import encode_lossless
from thermotor.simulation.drawn import RISES_KELVIN, SimulatedMotor

PICTURES_PER_CONDITION = 60


def draw(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for seed, condition in enumerate(sorted(RISES_KELVIN.keys() - {"stopped"})):
        (folder / condition).mkdir()
        motor = SimulatedMotor(seed=seed)
        for number in range(PICTURES_PER_CONDITION):
            motor.ambient_celsius = rng.uniform(10, 35)
            # A motor is also seen on its way from one heat to another.
            motor.run("healthy", np.inf, load=rng.uniform(0.15, 1.25))
            if condition != "healthy":
                motor.run(condition, rng.uniform(0.3, 4), time_constant_seconds=1, load=rng.uniform(0.8, 1.25))
            suffix, content = encode_lossless(motor.picture())
            (folder / condition / f"{number}{suffix}").write_bytes(content)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
