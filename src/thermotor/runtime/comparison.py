"""The baseline laid over a frame, for people to compare the two."""

from dataclasses import replace

import numpy as np

from thermotor.baseline import Baseline
from thermotor.frame import Frame
from thermotor.observation import Observation
from thermotor.vision.portrait import paste_portrait
from thermotor.vision.scene import HEIGHT, WIDTH


def healthy_frame(frame: Frame, observation: Observation, baseline: Baseline) -> Frame:
    """The motor at its nearest commissioned load, where it is now and over today's background."""
    load = min(baseline.loads, key=lambda load: abs(load.peak - observation.peak))
    rise = paste_portrait(np.array(load.typical, np.float32) * np.float32(load.peak), observation.pose, (WIDTH, HEIGHT))
    return replace(frame, heat=rise + np.float32(observation.background))
