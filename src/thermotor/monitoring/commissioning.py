"""Learning a baseline from a healthy motor: each steady spell in what is watched becomes a load."""

from collections import deque
from collections.abc import Mapping
from dataclasses import astuple
from enum import StrEnum
from statistics import mode

import numpy as np

from thermotor.baseline.loads import MAX_LOADS, SAME_LOAD_SHARE, Baseline, Load
from thermotor.domain.arrays import Floats
from thermotor.domain.conditions import Condition, Severity
from thermotor.domain.diagnosis import Reason
from thermotor.domain.errors import CommissioningError
from thermotor.domain.observation import Observation, Pose
from thermotor.monitoring.trend import DEVIATION_PER_MEDIAN_ERROR, slope_per_second

SPELL_SECONDS = 900
WAIT_FOR_STEADY_SECONDS = 4 * 3600

_MIN_FRAMES = 12
_SAMPLE_EVERY_SECONDS = 2
_JUDGE_EVERY_SECONDS = 30
_LONGEST_GAP_SECONDS = 180
# With a time constant of 40 minutes, a motor that drifts this little in a spell is within 7 % of its end.
_DRIFT_SHARE = 0.03
_SCATTER_SHARE = 0.12
# A camera wanders this much, however small the rise.
_SCATTER_FLOOR_KELVIN = 1.5
_ENVELOPE_DEVIATIONS = 4
# Automatic gain puts the hottest spot at the top of the span in every frame.
_FULL_SPAN_RATIO = 0.85


class Obstacle(StrEnum):
    """Why there is no load yet, and what to do about it."""

    TOO_SHORT = (
        f"too little was seen: a baseline needs {SPELL_SECONDS // 60} minutes with a new frame at least once a "
        "minute. Watch or record for longer, or take frames more often"
    )
    NEVER_STEADY = (
        f"the motor's heat was never steady for {SPELL_SECONDS // 60} minutes. Let it run at one load until it "
        "stops warming, which can take two hours, and try again"
    )
    AUTOMATIC_GAIN = (
        "the motor fills the picture's whole span, so the camera's automatic gain is on or its span is too narrow. "
        "Lock the span with the healthy motor in its lower half, and try again"
    )
    BLANK = "nothing warm is in view. Start the motor, and check where the camera points"
    TOO_SMALL = "what is warm fills too little of the picture. Move the camera closer, or `crop` the picture"
    WRONG_PALETTE = "the pictures are not in the configured palette. Set `palette` for this camera"


def _obstacle_in(observation: Observation) -> Obstacle | None:
    if observation.flaw is Reason.WRONG_PALETTE:
        return Obstacle.WRONG_PALETTE
    if observation.flaw is Reason.BLANK:
        return Obstacle.BLANK
    if observation.flaw is Reason.SATURATED or observation.span_used_ratio > _FULL_SPAN_RATIO:
        return Obstacle.AUTOMATIC_GAIN
    return Obstacle.TOO_SMALL if observation.peak <= observation.cold_peak else None


class Commissioning:
    def __init__(self) -> None:
        self.loads: list[Load] = []
        self._verdicts: list[str] = []
        self.obstacle = Obstacle.TOO_SHORT
        self._spell: deque[tuple[float, Observation]] = deque()
        self._last: tuple[float, Observation] | None = None
        self._judged_at = -np.inf
        self._camera: Observation | None = None

    @property
    def progress_ratio(self) -> float:
        """How much of one spell has been seen."""
        watched_seconds = self._spell[-1][0] - self._spell[0][0] if self._spell else 0
        return 1 if self.loads else min(watched_seconds / SPELL_SECONDS, 0.99)

    @property
    def progress(self) -> str:
        if self.loads:
            return f"Loads learned: {len(self.loads)}. Watching for more."
        if self.obstacle is Obstacle.NEVER_STEADY:
            return "Waiting for the motor's heat to settle."
        if self.obstacle is Obstacle.TOO_SHORT:
            return f"Watched {self.progress_ratio * SPELL_SECONDS // 60:.0f} of {SPELL_SECONDS // 60} minutes."
        return f"Waiting: {self.obstacle}."

    @property
    def is_hopeless(self) -> bool:
        """Whether waiting for longer cannot help."""
        return self.obstacle in (Obstacle.AUTOMATIC_GAIN, Obstacle.WRONG_PALETTE)

    def doubt(self, conditions: Mapping[str, Condition]) -> str | None:
        """Words for the user, if the model mostly named a fault at one of the loads."""
        named = (conditions[verdict] for verdict in self._verdicts if verdict in conditions)
        fault = next((condition for condition in named if condition.severity is not Severity.NONE), None)
        undo = "If the motor was not healthy then, commission it again and replace the baseline."
        return f"The model takes a load that now counts as healthy for: {fault.title}. {undo}" if fault else None

    def observe(self, observation: Observation, now: float) -> None:
        if self._last and (now - self._last[0] < _SAMPLE_EVERY_SECONDS):
            return
        is_repeat = self._last is not None and observation.fingerprint == self._last[1].fingerprint
        self._last = (now, observation)
        if obstacle := _obstacle_in(observation):
            if not self._spell or now - self._spell[-1][0] > _LONGEST_GAP_SECONDS:
                self.obstacle = obstacle
            return
        if is_repeat:
            return
        if not self._spell or now - self._spell[-1][0] > _LONGEST_GAP_SECONDS:
            self._spell.clear()
            self.obstacle = Obstacle.NEVER_STEADY if self.obstacle is Obstacle.NEVER_STEADY else Obstacle.TOO_SHORT
        self._spell.append((now, observation))
        while len(self._spell) > _MIN_FRAMES and now - self._spell[1][0] >= SPELL_SECONDS:
            self._spell.popleft()
        is_whole = now - self._spell[0][0] >= SPELL_SECONDS and len(self._spell) >= _MIN_FRAMES
        if is_whole and now - self._judged_at >= _JUDGE_EVERY_SECONDS:
            self._judged_at = now
            self._judge_spell()

    def baseline(self, earlier: Baseline | None = None) -> Baseline:
        """With the loads of `earlier` too. Raises CommissioningError, saying what to do, if nothing was learned."""
        if self._camera is None:
            raise CommissioningError(f"no baseline: {self.obstacle}.")
        if earlier and not earlier.suits(self._camera):
            raise CommissioningError("the stored baseline is of another kind of camera or span. Use --replace.")
        loads = [*(earlier.loads if earlier else []), *self.loads]
        if len(loads) > MAX_LOADS:
            raise CommissioningError(f"a baseline holds at most {MAX_LOADS} loads. Start again with --replace.")
        scale = self._camera.scale
        return Baseline(unit=self._camera.unit, kelvin_per_unit=scale.gain if scale.is_celsius else None, loads=loads)

    def _judge_spell(self) -> None:
        times, peaks = np.array([(now, observation.peak) for now, observation in self._spell]).T
        peak = float(np.median(peaks))
        scatter = max(_SCATTER_SHARE * peak, _SCATTER_FLOOR_KELVIN * self._spell[-1][1].unit.per_kelvin)
        usual = np.abs(peaks - peak) <= scatter  # the others show someone walking past
        if (
            usual.mean() < 0.8
            or abs(slope_per_second(times[usual], peaks[usual])) * SPELL_SECONDS > _DRIFT_SHARE * peak
        ):
            self.obstacle = Obstacle.NEVER_STEADY
        elif all(abs(load.peak - peak) > SAME_LOAD_SHARE * peak for load in self.loads):
            observations = [observation for (_, observation), keep in zip(self._spell, usual, strict=True) if keep]
            self.loads.append(_learn_load(observations, peak))
            self._camera = observations[-1]
            self._verdicts.append(mode(each.diagnosis.condition for each in observations))


def _learn_load(observations: list[Observation], peak: float) -> Load:
    typical, deviation = _median_and_deviation(np.array([each.heat_map / each.peak for each in observations]))
    # The heat map's grid is never laid twice alike, and a camera turns a little, so a cell may show its neighbour.
    neighbours = np.lib.stride_tricks.sliding_window_view(np.pad(typical, 1, mode="edge"), (3, 3)).max(axis=(2, 3))
    upper = np.maximum(typical + _ENVELOPE_DEVIATIONS * deviation, neighbours)
    pose, pose_deviation = _median_and_deviation(np.array([astuple(each.pose) for each in observations]))
    least, greatest = (Pose(*(pose + sign * 2 * pose_deviation).round(2).tolist()) for sign in (-1, 1))
    grids = {
        "typical": typical.astype(float).round(4).tolist(),
        "upper": upper.astype(float).round(4).tolist(),
    }
    return Load(peak=peak, least_peak=min(each.peak for each in observations), pose_range=(least, greatest), **grids)


def _median_and_deviation(values: Floats) -> tuple[Floats, Floats]:
    """Along the first axis. The deviation comes from the median error, which outliers do not move."""
    middle = np.median(values, axis=0)
    return middle, DEVIATION_PER_MEDIAN_ERROR * np.median(np.abs(values - middle), axis=0)
