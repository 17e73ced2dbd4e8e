"""What a picture may teach the baseline.

Someone who commissions a motor vouches for it, and all is learned. Unaided, the baseline must not learn a fault:

- An excess of more than about half its limit teaches nothing while it lasts. If it goes away again under the same
  duty, it was the motor's own restlessness, and widens that place's limit.
- A slow upward drift is taken out of all that is learned, so that it stays in the excess however slowly it grows.
- Heat from outside is taken out too, and a picture with much of it counts for little.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from thermotor.baseline.expectation import Expectation
from thermotor.baseline.foreign import foreign_heat
from thermotor.baseline.history import CONSTANT, NO_INPUTS, History
from thermotor.baseline.memory import Baseline
from thermotor.baseline.normal import NOISE_KELVIN, NormalModel
from thermotor.baseline.whole import heat_model, learn_highest
from thermotor.baseline.zones import Zones
from thermotor.domain.arrays import Doubles, Floats
from thermotor.domain.comparison import OVERLOAD_PERCENT, Comparison
from thermotor.vision.alignment import COLUMNS, ROWS

# An excess is suspect from this share of its place's own limit, plus all doubts, until it falls to a share of that.
_SUSPECT_SHARE = 0.6
_OVER_SHARE = 0.65
_HALVING_GLARE_KELVIN = 1.5
# Heat from outside that averages this much over this long, such as a new pipe's, is learned in any case.
_LASTING_KELVIN = 3.0
_LASTING_SECONDS = 12 * 3600
_WARMING_SHARE = 0.03
_LIKE_DUTY_SHARE = 0.85


class _Lesson(NamedTuple):
    predictors: Doubles
    errors: Floats
    history: History
    seconds: float
    is_trusted: bool


class _Pupil:
    """Teaches one model, and holds a suspect spell's errors back until it is known to be harmless."""

    def __init__(self) -> None:
        #: During a suspect spell, the lowest thresholds so far. A doubt that comes later does not end the spell.
        self._thresholds: Floats | None = None
        self._held_squares: NDArray[Any] | float = 0.0
        self._held_seconds = self._held_rise_seconds = 0.0

    def is_suspect(self, model: NormalModel, excess: Floats, own_limit: Floats, limit: Floats, idleness: float) -> bool:
        beyond_creep = excess - np.float32(1 - idleness) * model.creep()
        thresholds = np.sqrt(limit**2 - (1 - _SUSPECT_SHARE**2) * own_limit**2)
        if idleness:  # a stop neither starts a spell nor ends one
            return bool((beyond_creep > thresholds).any())
        if self._thresholds is None:
            self._thresholds = thresholds if (beyond_creep > thresholds).any() else None
        else:
            thresholds = np.minimum(thresholds, self._thresholds)
            self._thresholds = thresholds if (beyond_creep > _OVER_SHARE * thresholds).any() else None
        return self._thresholds is not None

    def teach(self, model: NormalModel, lesson: _Lesson, *, is_suspect: bool) -> Floats | None:
        """Returns the errors that were learned."""
        predictors, errors, history, seconds, is_trusted = lesson
        # An error in a new situation tells of the model's ignorance, and not of the motor's scatter or drift.
        familiar_seconds = seconds / (1 + (model.expect_error(predictors) / NOISE_KELVIN) ** 2)
        running_seconds = (1 - history.idleness) * familiar_seconds
        squares = (errors if is_trusted else errors - model.drift) ** 2
        if not is_trusted:
            model.follow_drift(errors, running_seconds)
            if is_suspect:
                self._hold(squares, history, running_seconds)
                return None
            self._release(model, history)
            errors = errors - np.float32(1 - history.idleness) * model.creep()
        model.learn_scatter(squares, familiar_seconds, history.idleness)
        model.learn_wander(errors, running_seconds)
        model.learn_mean(predictors, errors, seconds)
        return errors

    def _hold(self, squares: Floats, history: History, seconds: float) -> None:
        self._held_squares = self._held_squares + np.float32(seconds) * squares
        self._held_seconds += seconds
        self._held_rise_seconds += seconds * history.readings.rise

    def _release(self, model: NormalModel, history: History) -> None:
        seconds = self._held_seconds
        is_like_duty = history.readings.rise * seconds >= _LIKE_DUTY_SHARE * self._held_rise_seconds
        if seconds and is_like_duty and not history.idleness:
            # A spell that ended only because it became the drift has not gone away.
            squares = np.where(model.creep(), model.scatter(0) ** 2, self._held_squares / seconds)
            model.learn_scatter(squares.astype(np.float32), seconds, 0)
            self._held_squares = self._held_seconds = self._held_rise_seconds = 0.0


class Learner:
    """Teaches one baseline, picture by picture."""

    def __init__(self) -> None:
        self._pattern, self._heat = _Pupil(), _Pupil()
        self._lasting_foreign = np.zeros(ROWS * COLUMNS, np.float32)

    def teach(
        self,
        baseline: Baseline,
        zones: Zones,
        seen: Expectation,
        comparison: Comparison,
        seconds: float,
        *,
        is_trusted: bool,
    ) -> None:
        """`seconds` is how much watching this picture stands for."""
        history, whole = seen.history, comparison.whole
        baseline.learned_seconds += seconds
        baseline.warm_seconds += seconds * comparison.is_warm
        weighted_seconds = seconds / (1 + (seen.glare / _HALVING_GLARE_KELVIN) ** 4)

        is_too_hot = whole.ratio > 1 or (history.recent_load_percent or 0) > OVERLOAD_PERCENT
        if heat := heat_model(baseline, history):
            error, own_limit, limit = np.array([whole[:3]], np.float32).T
            is_too_hot |= self._heat.is_suspect(heat, error, own_limit, limit, history.idleness)
            lesson = _Lesson(history.heat_predictors(), error, history, weighted_seconds, is_trusted)
            self._heat.teach(heat, lesson, is_suspect=is_too_hot or comparison.spot.ratio > 1)

        pattern = baseline.pattern_for(history.inputs)
        excess, own_limit, limit = seen.excess.ravel(), seen.own_limit.ravel(), seen.limit.ravel()
        is_suspect = self._pattern.is_suspect(pattern, excess, own_limit, limit, history.idleness)
        foreign = seen.foreign - foreign_heat(-seen.deviation, zones)
        bound = 1 + 2 * seen.standard_error + seen.scatter
        errors = (seen.deviation - foreign + np.maximum(np.minimum(foreign, bound), -bound)).ravel()
        lesson = _Lesson(seen.predictors, errors, history, weighted_seconds, is_trusted)
        learned = self._pattern.teach(pattern, lesson, is_suspect=is_suspect or is_too_hot)
        self._follow_surroundings(baseline, foreign.ravel(), seconds)

        rise = history.recent_rise - seen.glare
        if is_trusted or (heat and learned is not None):
            baseline.duty.highest = max(baseline.duty.highest, rise)
        elif max(whole.ratio, comparison.spot.ratio) < 1:
            learn_highest(baseline, rise, seconds)
        if learned is None:
            return
        if history.inputs != NO_INPUTS:  # for the day when the inputs fail
            plain, predictors = baseline.patterns[NO_INPUTS.key], seen.predictors[CONSTANT:]
            errors = seen.expected.ravel() + learned - plain.expect(predictors)[0]
            _Pupil().teach(plain, _Lesson(predictors, errors, history, weighted_seconds, True), is_suspect=False)
        if comparison.is_warm:
            share = np.float32(weighted_seconds / baseline.warm_seconds)
            baseline.usual_rise = baseline.usual_rise + share * (seen.rise - foreign - baseline.usual_rise)
            is_settled = not history.idleness and history.trend_share < _WARMING_SHARE
            if is_settled and (is_trusted or whole.ratio < _SUSPECT_SHARE):
                baseline.duty.add(history.readings.rise - seen.glare, weighted_seconds, baseline.today)

    def _follow_surroundings(self, baseline: Baseline, foreign: Floats, seconds: float) -> None:
        share = np.float32(seconds / _LASTING_SECONDS)
        self._lasting_foreign += share * (foreign - self._lasting_foreign)
        is_lasting = foreign * self._lasting_foreign > 0
        is_lasting &= np.minimum(np.abs(foreign), np.abs(self._lasting_foreign)) > _LASTING_KELVIN
        if is_lasting.any():
            for model in baseline.patterns.values():
                model.coefficients[CONSTANT] += share * foreign * is_lasting
