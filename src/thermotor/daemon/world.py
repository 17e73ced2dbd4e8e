"""Where a daemon gets its time and its pictures."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from thermotor.cameras.base import Frames, Pace
from thermotor.cameras.opening import camera_for
from thermotor.config.cameras import CameraSettings


@dataclass(frozen=True, slots=True)
class World:
    """By default the real one. The demonstration's is a simulated plant whose days pass in seconds."""

    #: Monotonic seconds, on which dwells and learning run.
    clock: Callable[[], float] = time.monotonic
    camera_for: Callable[[CameraSettings], Callable[[Pace], Frames]] = camera_for


REAL_WORLD = World()
