"""The `monitor` alarm: whether the monitor can see the motor well enough to be trusted."""

from thermotor.config.alarms import AlarmSettings
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import Reason
from thermotor.domain.events import Finding
from thermotor.domain.health import ADVICE, Health, Problem, ThermalState
from thermotor.domain.observation import Observation
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.departure import View

# Close to blank, a picture is mostly noise and rounding, and no model knows it.
_FAINT_COLD_PEAKS = 3
_MAY_BE_OVERHEATING = (Problem.SATURATED, Problem.TOO_HOT)
# These can be told only on a warm, settled motor, so they stand while it is not.
_NEED_A_WARM_MOTOR = (Problem.UNFAMILIAR, Problem.MOVED, Problem.BASELINE_UNUSABLE)


def _finding(problem: Problem) -> Finding:
    severity = Severity.CRITICAL if problem in _MAY_BE_OVERHEATING else Severity.WARNING
    return Finding(problem, severity, ADVICE[problem].message, ADVICE[problem].action)


class SightWatch:
    def __init__(self, settings: AlarmSettings) -> None:
        self.debouncer = Debouncer()
        #: What is wrong at this moment, however briefly.
        self.problem: Problem | None = None
        self._settings = settings
        #: For each dwell: the time spent in problems that have it or a shorter one, less the time without.
        self._troubled_seconds = dict.fromkeys(map(self._dwell_seconds, Problem), 0.0)

    def report(self, problem: Problem | None, seconds: float) -> None:
        """A good frame now and then does not make a blind monitor see, so it only takes its own time back."""
        own_dwell = self._dwell_seconds(problem) if problem else None
        credit = seconds if self.problem else 0  # when a problem began is not known, only that it is here now
        for dwell, troubled in self._troubled_seconds.items():
            change = credit if own_dwell is not None and own_dwell <= dwell else -seconds
            self._troubled_seconds[dwell] = min(max(troubled + change, 0), dwell)
        self.problem, standing = problem, self.debouncer.standing

        if problem is None or own_dwell is None:
            # Frames that flow again need no second look. A view that is good for a moment does.
            was_failure = standing is not None and ADVICE[Problem(standing.condition)].health is Health.FAILURE
            settings = self._settings
            dwell_seconds = settings.raise_after_seconds if was_failure else settings.clear_after_seconds
            self.debouncer.propose(None, dwell_seconds, seconds)
            if standing and not self.debouncer.standing:
                self._troubled_seconds = dict.fromkeys(self._troubled_seconds, 0.0)
        elif standing:
            self.debouncer.propose(_finding(problem), own_dwell, seconds)
        elif any(own_dwell <= dwell <= troubled for dwell, troubled in self._troubled_seconds.items()):
            self.debouncer.propose(_finding(problem), 0, seconds)

    def observe(
        self,
        observation: Observation,
        seconds: float,
        *,
        state: ThermalState,
        view: View | None,
        set_up_problem: Problem | None,
    ) -> None:
        """`view` is None without a baseline."""
        reason = observation.diagnosis.reason
        if view:
            is_judged, problem = view.is_judged, view.problem
        elif reason is Reason.TOO_HOT:
            is_judged, problem = True, Problem.TOO_HOT
        else:
            is_warm = reason is not Reason.BLANK and observation.peak > _FAINT_COLD_PEAKS * observation.cold_peak
            is_settled = is_warm and not state.is_changing
            is_judged = reason is None or is_settled
            problem = Problem.TOO_HOT if reason is Reason.HOTTER_THAN_HEALTHY else Problem.UNFAMILIAR
            problem = problem if reason and is_settled else None
        if observation.flaw is Reason.SATURATED and reason:
            problem = Problem.SATURATED
        if problem in (None, Problem.UNFAMILIAR):
            problem = set_up_problem or problem
        standing = self.debouncer.standing
        if problem is None and not is_judged and standing and standing.condition in _NEED_A_WARM_MOTOR:
            problem = Problem(standing.condition)
        self.report(problem, seconds)

    def _dwell_seconds(self, problem: Problem) -> float:
        if problem in _MAY_BE_OVERHEATING:
            return self._settings.baseline_dwell_seconds
        if ADVICE[problem].health is Health.FAILURE:
            return self._settings.no_frames_dwell_seconds
        return self._settings.bad_view_dwell_seconds
