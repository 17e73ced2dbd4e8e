"""The `monitor` alarm: whether the monitor can see the motor well enough to be trusted."""

import math

from thermotor.conditions import Severity
from thermotor.config.alarms import AlarmSettings
from thermotor.diagnosis import Reason
from thermotor.events import Finding
from thermotor.health import ADVICE, Health, Problem, ThermalState
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.departure import View
from thermotor.observation import Observation, Plant

# No motor cools faster than this. One whose heat vanishes sooner has been covered.
_FASTEST_TIME_CONSTANT_SECONDS = 150
# Close to blank, a picture is mostly noise and rounding, and no model knows it.
_FAINT_COLD_PEAKS = 3
_MAY_BE_OVERHEATING = (Problem.SATURATED, Problem.TOO_HOT)
# These can be told only on a warm, settled motor, so they stand while it is not.
_NEED_A_WARM_MOTOR = (Problem.UNFAMILIAR, Problem.MOVED, Problem.BASELINE_UNUSABLE)

_FINDINGS = {
    problem: Finding(
        problem,
        Severity.CRITICAL if problem in _MAY_BE_OVERHEATING else Severity.WARNING,
        advice.message,
        advice.action,
    )
    for problem, advice in ADVICE.items()
}


class SightWatch:
    def __init__(self, settings: AlarmSettings, cold_peak: float) -> None:
        self.debouncer = Debouncer()
        #: What is wrong at this moment, however briefly.
        self.problem: Problem | None = None
        self._settings = settings
        self._cold_peak = cold_peak
        self._last_recognised = (-math.inf, 0.0)
        self._was_blank = False
        self._is_covered = False

    def is_covered(self, observation: Observation, plant: Plant, now: float) -> bool:
        """A blank picture is a cold motor, unless the motor was warm a moment ago or is said to be running."""
        is_blank = observation.flaw is Reason.BLANK
        if is_blank and not self._was_blank:
            seen_at, peak = self._last_recognised
            least_peak_now = peak * math.exp((seen_at - now) / _FASTEST_TIME_CONSTANT_SECONDS)
            self._is_covered = least_peak_now > _FAINT_COLD_PEAKS * self._cold_peak
        self._was_blank = is_blank
        if plant.running is False:
            self._is_covered = False
        return is_blank and (self._is_covered or bool(plant.running))

    def report(self, problem: Problem | None, seconds: float) -> None:
        settings, self.problem = self._settings, problem
        if problem is None:
            self.debouncer.propose(None, settings.raise_after_seconds, seconds)
        elif problem in _MAY_BE_OVERHEATING:
            self.debouncer.propose(_FINDINGS[problem], settings.baseline_dwell_seconds, seconds)
        elif ADVICE[problem].health is Health.FAILURE:
            self.debouncer.propose(_FINDINGS[problem], settings.no_frames_dwell_seconds, seconds)
        else:
            self.debouncer.propose(_FINDINGS[problem], settings.bad_view_dwell_seconds, seconds)

    def observe(
        self,
        observation: Observation,
        now: float,
        seconds: float,
        *,
        state: ThermalState,
        view: View | None,
        set_up_problem: Problem | None,
    ) -> None:
        """`view` is None without a baseline."""
        reason = observation.diagnosis.reason
        if reason is None or (view and view.is_judged and not view.problem):
            self._last_recognised = (now, observation.peak)
        if view:
            is_judged, problem = view.is_judged, view.problem
        elif reason is Reason.TOO_HOT:
            is_judged, problem = True, Problem.TOO_HOT
        else:
            is_settled = observation.peak > _FAINT_COLD_PEAKS * self._cold_peak and not state.is_changing
            is_judged = reason is None or is_settled
            problem = Problem.UNFAMILIAR if reason and is_settled else None
        if observation.flaw is Reason.SATURATED and reason:
            problem = Problem.SATURATED
        if problem in (None, Problem.UNFAMILIAR):
            problem = set_up_problem or problem
        standing = self.debouncer.standing
        if problem is None and not is_judged and standing and standing.condition in _NEED_A_WARM_MOTOR:
            problem = Problem(standing.condition)
        self.report(problem, seconds)
