"""The baseline laid over a frame, for people to compare the two."""

from dataclasses import replace

import numpy as np

from thermotor.baseline.loads import Baseline, Load
from thermotor.domain.arrays import Floats
from thermotor.domain.observation import Observation
from thermotor.imaging.frame import Frame
from thermotor.vision.heat_map import paste_heat_map
from thermotor.vision.scene import HEIGHT, WIDTH


def healthy_frame(frame: Frame, observation: Observation, baseline: Baseline) -> Frame:
    """The motor at its nearest commissioned load, where it is now and over today's background."""
    load = _nearest_load(observation, baseline)
    rise = paste_heat_map(np.array(load.typical, np.float32) * np.float32(load.peak), observation.pose, (WIDTH, HEIGHT))
    return replace(frame, heat=rise + np.float32(observation.background))


def excess_over_baseline(observation: Observation, baseline: Baseline) -> Floats:
    """Over the scene: how far the motor is above its healthy self. Edges that merely shifted do not count."""
    load = _nearest_load(observation, baseline)
    heat = min(observation.peak, max(each.peak for each in baseline.loads))
    typical, upper = (np.array(grid, np.float32) * np.float32(heat) for grid in (load.typical, load.upper))
    excess = np.where(observation.heat_map > upper, observation.heat_map - typical, np.float32(0))
    return paste_heat_map(excess, observation.pose, (WIDTH, HEIGHT))


def _nearest_load(observation: Observation, baseline: Baseline) -> Load:
    return min(baseline.loads, key=lambda load: abs(load.peak - observation.peak))
