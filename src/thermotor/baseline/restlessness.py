"""How far a place is known to run hot by itself and come back, from 0 for a quiet one to 1.

Healthy bearings of large machines sit 10 to 20 K high for a day now and then. Such a place shows it in two ways:
its error wanders from hour to hour, and it has had large excesses that went away. One that went away may have been
a repair, so only the third counts in full.
"""

from thermotor.baseline.history import ramp
from thermotor.baseline.memory import Baseline
from thermotor.baseline.normal import NormalModel
from thermotor.baseline.zones import Zones
from thermotor.domain.comparison import Comparison

#: Stand for the worst place and for the whole housing. No region can have these names.
SPOT, WHOLE = "/spot", "/whole"

# From quiet to restless. Simulated motors stay below the first, and three real generators' records reach the second.
_WANDER_KELVIN = (0.45, 0.65)
_HOUSING_WANDER_KELVIN = (0.7, 1.0)
_DAILY_CHANGE_KELVIN = (3.0, 4.5)
_LEAST_DAYS = 5
_COMEBACKS = (1, 3)
_COMEBACK_DAYS = 180
_LARGE_KELVIN = 4.0
_LARGE_SECONDS = 3600


def of_spot(baseline: Baseline, model: NormalModel, zones: Zones, cell: int, hottest_cell: int) -> float:
    """Heat spreads from the hottest place, and bearings and coupling share a shaft, so each shares its restlessness."""
    wanders = [model.wander(cell), model.wander(hottest_cell)]
    if zones.rubbing.flat[cell]:
        wanders += [model.wander(middle) for middle in zones.rubbing_middles]
    return max(ramp(max(wanders), *_WANDER_KELVIN), _of_comebacks(baseline, SPOT))


def of_whole(baseline: Baseline, model: NormalModel | None) -> float:
    """`model` is that of the housing's rise from the load, if the load is known."""
    if model:
        return max(ramp(model.wander(0), *_HOUSING_WANDER_KELVIN), _of_comebacks(baseline, WHOLE))
    duty = baseline.duty
    change = duty.daily_change(baseline.today) if len(duty.daily_highest) > _LEAST_DAYS else 0
    return max(ramp(change, *_DAILY_CHANGE_KELVIN), _of_comebacks(baseline, WHOLE))


def _of_comebacks(baseline: Baseline, place: str) -> float:
    return ramp(sum(day > baseline.today - _COMEBACK_DAYS for day in baseline.comebacks.get(place, ())), *_COMEBACKS)


class Comebacks:
    """Counts the large excesses that went away again."""

    def __init__(self) -> None:
        self._large_seconds: dict[str, float] = {}

    def watch(self, comparison: Comparison, seconds: float) -> None:
        """Call this for every picture, also while an alarm stands."""
        for place, deviation in ((SPOT, comparison.spot), (WHOLE, comparison.whole)):
            if deviation.excess_kelvin > max(deviation.limit_kelvin, _LARGE_KELVIN) and not comparison.idleness:
                self._large_seconds[place] = self._large_seconds.get(place, 0) + seconds

    def record(self, baseline: Baseline) -> None:
        """Call this when the motor runs, and is well again."""
        for place, seconds in self._large_seconds.items():
            days = baseline.comebacks.get(place, [])
            if seconds >= _LARGE_SECONDS and baseline.today not in days:
                baseline.comebacks[place] = [*days[1 - _COMEBACKS[1] :], baseline.today]
        self._large_seconds.clear()
