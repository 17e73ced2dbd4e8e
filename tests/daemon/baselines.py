"""Baselines, parts and recordings of the standard simulated motor."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from thermotor import Model
from thermotor.cameras.recordings import save_frame
from thermotor.config.root import Config
from thermotor.domain.observation import Plant
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.pipeline.analysis import Analyser
from thermotor.pipeline.commissioning import CommissioningRun
from thermotor.pipeline.replay import Sample
from thermotor.simulation.geometry import part_polygons
from thermotor.simulation.standard import STANDARD, SimulatedMotor
from thermotor.store.baselines import encode_baseline

START = datetime(2027, 1, 1, tzinfo=UTC)
#: The sections that mark the parts of pump1.
PARTS = "".join(
    f'\n[motors.pump1.regions.{name}]\npart = "{name}"\npolygon = {json.dumps(corners)}\n'
    for name, corners in part_polygons(STANDARD).items()
)


@cache
def commissioned():
    """The content of a baseline file."""
    config = Config.model_validate({"motors": {"m": {"camera": {"type": "simulated"}}}})
    analyser, motor = Analyser(config, "m", Model.load("bundled:simulated")), SimulatedMotor(condition="healthy")
    run = CommissioningRun.live(analyser, None, None)
    run.learn(Sample(10 * n, analyser.analyse(Frame(motor.picture(), Unit.CELSIUS)), Plant()) for n in range(100))
    return encode_baseline(run.baseline())


def write_commissioned(path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(commissioned())
    return path


def with_spot(picture, kelvin):
    """On the housing, and a fortieth of the picture's width to either side."""
    height, width = picture.shape
    rows, columns = np.mgrid[:height, :width]
    squares = (columns - 0.47 * width) ** 2 + (rows - 0.58 * height) ** 2
    return picture + kelvin * np.exp(-squares / (2 * (width / 40) ** 2))


def save_pictures(folder, pictures, interval_seconds, start=START):
    folder.mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        frame = Frame(picture.astype(np.float32), Unit.CELSIUS)
        save_frame(folder, frame, start + timedelta(seconds=number * interval_seconds))
    return folder
