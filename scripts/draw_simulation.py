"""Draws the training pictures of the `bundled:simulated` model into a folder."""

import sys
from pathlib import Path

import numpy as np

from thermotor.imaging.pictures import encode_lossless
from thermotor.simulation.standard import FIXED_FAULT_RISES_KELVIN, SimulatedMotor

PICTURES_PER_CONDITION = 160
#: How long each fault still shows after it has ended.
FADING_TIME_CONSTANTS = {"bearing_hot": 0.5, "fan_failure": 0.7, "locked_rotor": 0.9, "stator_short": 0.5}
#: These keep each healthy picture cooler than the usual `bearing_hot`, or that would be a cool fault.
FADED_LOAD, HEAVIEST_BEARING_LOAD = 0.9, 1.9


def draw(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for seed, condition in enumerate(sorted([*FIXED_FAULT_RISES_KELVIN, "healthy"])):
        (folder / condition).mkdir()
        motor, heaviest = SimulatedMotor(seed=seed), HEAVIEST_BEARING_LOAD if condition == "bearing_hot" else 1.25
        for number in range(PICTURES_PER_CONDITION):
            motor.ambient_celsius = rng.uniform(10, 35)
            # A motor is also seen on its way from one heat to another.
            motor.run("healthy", np.inf, load=rng.uniform(0.15, 1.25))
            if condition != "healthy":
                motor.run(
                    condition, 4 ** rng.uniform(-1.3, 1.3), time_constant_seconds=1, load=rng.uniform(0.8, heaviest)
                )
            # Parts warm and cool at their own rates, so a change has patterns that no steady motor shows.
            if condition != "healthy" and number % 3 == 0:
                motor.run(condition, np.inf, load=rng.uniform(0.8, heaviest))
                motor.run("healthy", rng.uniform(0, FADING_TIME_CONSTANTS[condition]), time_constant_seconds=1)
            elif condition == "healthy" and number % 4 == 1:
                motor.run(rng.choice(list(FADING_TIME_CONSTANTS)), np.inf, load=FADED_LOAD)
                motor.run("healthy", rng.uniform(1.3, 3), time_constant_seconds=1, load=FADED_LOAD)
            elif condition == "healthy" and number % 4 == 2:
                motor.run("stopped", 4 ** rng.uniform(-1.5, 1.5), time_constant_seconds=1)
            elif condition == "healthy" and number % 4 == 3:
                motor.run("stopped", rng.choice([rng.uniform(0, 4), np.inf]), time_constant_seconds=1)
                motor.run("healthy", rng.uniform(0.1, 1.5), time_constant_seconds=1, load=rng.uniform(0.5, 1.25))
            suffix, content = encode_lossless(motor.picture())
            (folder / condition / f"{number}{suffix}").write_bytes(content)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
