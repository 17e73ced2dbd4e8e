"""A region rule: a limit on a temperature, a difference or a rate. It needs no model."""

from thermotor.config.regions import RuleSettings
from thermotor.domain.conditions import Severity
from thermotor.domain.events import Finding
from thermotor.domain.observation import Observation, Plant
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.trend import BinnedSeries, slope_per_second

_RATE_BINS = 12
_LEVEL_HYSTERESIS = 2.0
# A difference or a rate can have a limit of 1 or 2, which a fixed hysteresis would never let clear.
_HYSTERESIS_SHARE = 0.1


class RuleWatch:
    def __init__(self, rule: RuleSettings) -> None:
        self.debouncer = Debouncer()
        self.lacks_data = False
        self._rule = rule
        self._series = BinnedSeries(rule.window_seconds / _RATE_BINS, rule.window_seconds)
        self._rate_per_minute: float | None = None
        limits = ((Severity.CRITICAL, rule.critical), (Severity.WARNING, rule.warning))
        self._limits = [(severity, limit) for severity, limit in limits if limit is not None]

    def observe(self, observation: Observation, plant: Plant, now: float, seconds: float) -> None:
        rule = self._rule
        self.lacks_data = rule.unit != observation.scale.unit or (
            rule.needs_ambient_input and plant.ambient_celsius is None
        )
        if self.lacks_data or (value := self._measure(observation, plant, now)) is None:
            self.debouncer.pause(seconds)
        else:
            self.debouncer.propose(self._judge(value), rule.dwell_seconds, seconds)

    def observe_hidden(self, glimpse: Observation | None, seconds: float) -> None:
        """While the motor is hidden, heat past an upper limit counts, and nothing else does."""
        rule, standing = self._rule, self.debouncer.standing
        if glimpse is None or (rule.type, rule.direction, rule.unit) != ("level", "above", glimpse.scale.unit):
            self.debouncer.pause(seconds)
            return
        finding = self._judge(getattr(glimpse.regions[rule.region], rule.statistic))
        is_worse = finding and (standing is None or finding.severity.rank > standing.severity.rank)
        self.debouncer.propose(finding if is_worse else standing, rule.dwell_seconds, seconds)

    def _measure(self, observation: Observation, plant: Plant, now: float) -> float | None:
        rule = self._rule
        value: float = getattr(observation.regions[rule.region], rule.statistic)
        if rule.type == "rate":
            return self._rate(now, value)
        if rule.reference:
            statistic = rule.statistic if rule.type == "difference" else "mean"
            return value - float(getattr(observation.regions[rule.reference], statistic))
        return value - (plant.ambient_celsius or 0) if rule.needs_ambient_input else value

    def _rate(self, now: float, value: float) -> float | None:
        """Per minute. The lesser of the window's two halves counts, because a step in one is not a rise."""
        if self._series.add(now, value):
            times, values = self._series.arrays()
            self._rate_per_minute = None
            if len(times) >= 4 and times[-1] - times[0] >= self._rule.window_seconds / 2:
                halves = (slice(None, len(times) // 2), slice(len(times) // 2, None))
                self._rate_per_minute = 60 * min((slope_per_second(times[h], values[h]) for h in halves), key=abs)
        return self._rate_per_minute

    def _judge(self, value: float) -> Finding | None:
        rule, standing = self._rule, self.debouncer.standing
        for severity, limit in self._limits:
            is_held = standing is not None and standing.severity.rank >= severity.rank
            if rule.sign * (value - limit) > (-self._hysteresis(limit) if is_held else 0):
                if standing and standing.severity is severity:
                    return standing
                return Finding(rule.type, severity, self._message(value, severity, limit), rule.action)
        return None

    def _hysteresis(self, limit: float) -> float:
        if self._rule.hysteresis is not None:
            return self._rule.hysteresis
        return _LEVEL_HYSTERESIS if self._rule.type == "level" else _HYSTERESIS_SHARE * abs(limit)

    def _message(self, value: float, severity: Severity, limit: float) -> str:
        rule = self._rule
        unit = "levels" if rule.unit == "levels" else "°C" if rule.type == "level" else "K"
        what = {
            "level": f"is {value:.1f} {unit}",
            "difference": f"is {value:+.1f} {unit} against {rule.reference}",
            "rise_over_ambient": f"is {value:+.1f} {unit} against ambient",
            "rate": f"changes by {value:+.1f} {unit} a minute",
        }[rule.type]
        return f"The {rule.statistic} of {rule.region} {what}, {rule.direction} the {severity} limit of {limit:g}."
