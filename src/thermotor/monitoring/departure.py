"""The `baseline` alarm: a motor that is hotter, all over or in one place, than it was when healthy."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from thermotor.baseline.loads import SAME_LOAD_SHARE, Baseline
from thermotor.config.alarms import AlarmSettings
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import Reason
from thermotor.domain.events import Finding
from thermotor.domain.health import Problem, ThermalState
from thermotor.domain.observation import HEAT_MAP_HEIGHT, HEAT_MAP_WIDTH, Observation, Pose
from thermotor.monitoring.debounce import Debouncer

# Cells that stay below this share of the peak are background, and not the motor's business.
_MOTOR_SHARE = 0.15
# Below this, a camera's own drift would raise the alarm.
_MIN_TOLERANCE_KELVIN = 2.0
# A standing alarm holds until the excess is down to this share of the limit that it passed.
_HYSTERESIS_SHARE = 0.7
_CRITICAL_TOLERANCES = 4
# Warm pixels that spread this much further than the motor's own belong to something else.
_OBSTRUCTED_RATIO = 1.5
_MOVED_SPREADS = 0.6
# The pose of a motor with less than this share of its lightest load's heat is not to be trusted.
_WARM_SHARE = 0.6
_SHRUNK_RATIO = 0.75
_AVERAGING_SECONDS = 60


@dataclass(frozen=True, slots=True)
class View:
    """What the baseline can say of one frame besides the alarm."""

    problem: Problem | None = None
    #: Whether the motor was warm enough to tell if it is in its place.
    is_judged: bool = False
    #: Whether the motor is no hotter than when healthy, all over and in each place.
    is_not_hotter: bool = False
    #: Whether it is also no cooler than at its lightest load.
    is_at_known_load: bool = False


class DepartureWatch:
    def __init__(self, settings: AlarmSettings) -> None:
        self.debouncer = Debouncer()
        self.baseline: Baseline | None = None
        self._settings = settings
        self._mean_peak: float | None = None

    def adopt(self, baseline: Baseline | None) -> None:
        self.baseline = baseline
        if baseline is None:
            return
        loads, self._min_tolerance = baseline.loads, _MIN_TOLERANCE_KELVIN * baseline.unit.per_kelvin
        self._lightest, self._heaviest = min(load.peak for load in loads), max(load.peak for load in loads)
        self._least_peak = min(load.least_peak for load in loads)
        self._typical = np.array([load.typical for load in loads], np.float32).max(axis=0)
        upper = np.array([load.upper for load in loads], np.float32).max(axis=0)
        self._upper = np.where(self._typical >= _MOTOR_SHARE, upper, np.float32(np.inf))
        poses = np.array([astuple(pose) for load in loads for pose in load.pose_range])
        self._least, self._greatest = Pose(*poses.min(axis=0).tolist()), Pose(*poses.max(axis=0).tolist())

    def shows_motor(self, observation: Observation) -> bool:
        return (
            self.baseline is not None
            and self.baseline.suits(observation)
            and observation.peak >= _WARM_SHARE * self._lightest
            and not self._is_obstructed(observation.pose)
        )

    def observe(self, observation: Observation, seconds: float, state: ThermalState) -> View:
        if self.baseline is None:
            self.debouncer.standing = None  # its baseline has been removed
            return View()
        if not self.baseline.suits(observation):
            self.debouncer.pause(seconds)
            return View(Problem.BASELINE_UNUSABLE, is_judged=True)
        peak, pose = observation.peak, observation.pose
        if observation.flaw is Reason.SATURATED and peak < self._heaviest:  # the background clips too
            self.debouncer.pause(seconds)
            return View()
        is_warm = peak >= _WARM_SHARE * self._lightest
        is_overheated = peak > self._heaviest + self._tolerance(self._heaviest)
        # More heat shifts the warm pixels too, so the place is judged only without it.
        is_judged = is_warm and not is_overheated
        if is_warm and self._is_obstructed(pose):
            self.debouncer.pause(seconds)
            return View(Problem.OBSTRUCTED, is_judged=True)
        problem = Problem.MOVED if is_judged and self._has_moved(pose) else None
        if problem:  # from another angle, a healthy motor has another pattern
            self.debouncer.pause(seconds)
        else:
            finding, settings = self._judge(observation, state), self._settings
            dwell_seconds = settings.baseline_dwell_seconds if finding else settings.clear_after_seconds
            self.debouncer.propose(finding, dwell_seconds, seconds)

        before = peak if self._mean_peak is None else self._mean_peak
        self._mean_peak = peak + (before - peak) * math.exp(-seconds / _AVERAGING_SECONDS)
        is_not_hotter = not is_overheated and self.debouncer.standing is None
        is_at_known_load = is_not_hotter and self._mean_peak >= (1 - SAME_LOAD_SHARE) * self._least_peak
        return View(problem, is_judged, is_not_hotter, is_at_known_load)

    def _judge(self, observation: Observation, state: ThermalState) -> Finding | None:
        # Parts warm and cool at their own pace, so only a steady motor is held to the pattern of its load.
        load = self._heaviest
        if state is ThermalState.STEADY:
            load = min(max(observation.peak, self._lightest), load)
        tolerance = self._tolerance(load)
        over_envelope = observation.heat_map - np.float32(load) * self._upper
        cell = int(over_envelope.argmax())
        all_over = observation.peak - self._heaviest
        tolerances = max(float(over_envelope.flat[cell]), all_over) / tolerance

        standing = self.debouncer.standing
        if tolerances <= (_HYSTERESIS_SHARE if standing else 1):
            return None
        was_critical = standing is not None and standing.severity is Severity.CRITICAL
        is_critical = tolerances > _CRITICAL_TOLERANCES * (_HYSTERESIS_SHARE if was_critical else 1)
        severity = Severity.CRITICAL if is_critical else Severity.WARNING
        # Only worse news changes the alarm: a motor that cools after a fault has nothing new to say.
        if standing and (
            severity.rank == standing.severity.rank or (was_critical and state is not ThermalState.STEADY)
        ):
            return standing

        row, column = divmod(cell, HEAT_MAP_WIDTH)
        local = float(observation.heat_map[row, column] - load * self._typical[row, column])
        spot = f"{observation.scale.of_difference(local)} over its healthy self at the {_place(row, column)}"
        if all_over > tolerance and all_over > local / 2:
            excess = observation.scale.of_difference(all_over)
            message = f"The whole motor is {excess} hotter than at its heaviest commissioned load."
            action = "Check the load, the cooling and the phase currents. If the load is new and right, commission it."
            return Finding("overheating", severity, message, action)
        return Finding(
            "hot_spot",
            severity,
            f"The motor is {spot}, as the camera sees it.",
            "Inspect that part of the motor.",
        )

    def _tolerance(self, load: float) -> float:
        return max(self._settings.baseline_tolerance_percent / 100 * load, self._min_tolerance)

    def _is_obstructed(self, pose: Pose) -> bool:
        return (
            pose.x_spread > _OBSTRUCTED_RATIO * self._greatest.x_spread
            or pose.y_spread > _OBSTRUCTED_RATIO * self._greatest.y_spread
        )

    def _has_moved(self, pose: Pose) -> bool:
        least, greatest = self._least, self._greatest
        x_margin, y_margin = _MOVED_SPREADS * greatest.x_spread, _MOVED_SPREADS * greatest.y_spread
        return not (
            pose.x_spread >= _SHRUNK_RATIO * least.x_spread  # part of the motor has left the picture
            and pose.y_spread >= _SHRUNK_RATIO * least.y_spread
            and least.x - x_margin <= pose.x <= greatest.x + x_margin
            and least.y - y_margin <= pose.y <= greatest.y + y_margin
        )


def _place(row: int, column: int) -> str:
    """The motor fills the middle three fifths of its heat map, and each third of that has a name."""
    across, down = (column + 0.5) / HEAT_MAP_WIDTH, (row + 0.5) / HEAT_MAP_HEIGHT
    words = [
        "top" if down < 0.4 else "bottom" if down > 0.6 else "",
        "left" if across < 0.4 else "right" if across > 0.6 else "",
    ]
    return " ".join(filter(None, words)) or "middle"
