"""The load and speed at any time."""

from typing import NamedTuple

from thermotor.simulation.chance import Chance
from thermotor.simulation.scenario import DAY_SECONDS, HOUR_SECONDS, Duty

_LIGHTEST_PERCENT = 30
_RIPPLE_SECONDS = 420


class OperatingPoint(NamedTuple):
    """Current and speed as ratios of the rated ones."""

    load: float
    speed: float


STOPPED = OperatingPoint(0, 0)
RATED = OperatingPoint(1, 1)


class Schedule:
    """A duty, laid out in time."""

    def __init__(self, duty: Duty, seed: int) -> None:
        self._duty = duty
        self._level, self._ripple, self._timing = (Chance(seed, name) for name in ("level", "ripple", "timing"))
        self.usual = self._running(0, 0)

    def at(self, seconds: float) -> OperatingPoint:
        level = self._level_at(seconds)
        return STOPPED if level is None else self._running(level, self._ripple.wander(seconds / _RIPPLE_SECONDS))

    def _level_at(self, seconds: float) -> float | None:
        """From -1 to 1 across the duty's swing, or None at a stop."""
        duty = self._duty
        periods = seconds / duty.period_seconds
        period = int(periods // 1)
        match duty.kind:
            case "steady":
                return 0
            case "varying" | "variable_speed":
                return self._level.wander(periods)
            case "cycling":
                running_share = duty.running_share * (0.75 + 0.5 * self._timing.share(period))
                return self._level.share(period) - 0.5 if periods - period < running_share else None
            case "shifts":
                day = int(seconds // DAY_SECONDS)
                hour = seconds % DAY_SECONDS / HOUR_SECONDS + 0.5 * (self._timing.share(day) - 0.5)
                if (duty.weekends_off and day % 7 >= 5) or not duty.shift_hours[0] <= hour < duty.shift_hours[1]:
                    return None
                return int(3 * self._level.share(period)) - 1

    def _running(self, level: float, ripple: float) -> OperatingPoint:
        duty = self._duty
        percent = duty.load_percent + duty.swing_percent * level + duty.ripple_percent * ripple
        load = min(max(percent, _LIGHTEST_PERCENT), 100) / 100
        if duty.kind != "variable_speed":
            return OperatingPoint(load, 1)
        speed = 1 - (1 - duty.lowest_speed_percent / 100) * (1 - level) / 2
        # A self-cooled motor is derated at low speed.
        return OperatingPoint(min(load, 0.5 + 0.5 * speed), speed)
