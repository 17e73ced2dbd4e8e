"""The demonstration's pump set, whose clock is the daemon's."""

from thermotor.cameras.base import Frames, Pace, Tick
from thermotor.daemon.world import World
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.simulation.plant import Simulation
from thermotor.simulation.scenario import DAY_SECONDS, HOUR_SECONDS, Driven, Duty, Fault, Scenario, Surroundings

#: The simulated time between two frames. The first hour is played more slowly, so that its learning can be seen.
FRAME_SECONDS = 300
_FIRST_FRAME_SECONDS = 15
_REAL_FPS = 50
# In each round the motor is healthy, and then its bearing wears until it is replaced.
_HEALTHY_DAYS, _WEARING_DAYS = 2.5, 6
_KELVIN_PER_DAY = 1.2
_PUMP_SET = Scenario(
    driven=Driven("hot_pump", rise_kelvin=20, wander_kelvin=3),
    duty=Duty("varying", load_percent=80, swing_percent=12, ripple_percent=2),
    surroundings=Surroundings(daily_swing_kelvin=2, clutter_kelvin=1),
)


class SpedUpPlant:
    """Time passes only when a frame is taken, so a slow machine plays the same story, only for longer."""

    def __init__(self) -> None:
        self._simulation = Simulation(_PUMP_SET)
        self._repaired_seconds = 0.0
        self.regions = {name: {"polygon": corners, "part": name} for name, corners in self._simulation.parts.items()}
        self.world = World(clock=lambda: self._simulation.seconds, camera_for=lambda _settings: self._frames)

    def _frames(self, pace: Pace) -> Frames:
        return (self._next_frame for tick in pace.ticks(_REAL_FPS) if tick is Tick.ON_TIME)

    def _next_frame(self) -> Frame:
        if (now := self._simulation.seconds) >= self._repaired_seconds:
            start = now + _HEALTHY_DAYS * DAY_SECONDS
            self._repaired_seconds = start + _WEARING_DAYS * DAY_SECONDS
            wear = Fault("bearing_drive_end", 0, start, _KELVIN_PER_DAY, self._repaired_seconds)
            self._simulation = self._simulation.with_faults([wear])
        self._simulation.advance(_FIRST_FRAME_SECONDS if now < HOUR_SECONDS else FRAME_SECONDS)
        return Frame(self._simulation.picture(), Unit.CELSIUS)
