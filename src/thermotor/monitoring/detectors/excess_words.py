"""An excess in plain words."""

from thermotor.domain.comparison import Comparison, Figures, Forecast
from thermotor.domain.conditions import Condition


def describe(condition: Condition, comparison: Comparison, *, is_whole: bool) -> str:
    figures, load_percent = (comparison.whole if is_whole else comparison.spot).figures, comparison.point.load_percent
    if not is_whole:
        place = figures.region or f"the motor's {comparison.spot_place}, as the camera sees it,"
        what = f"{place} {_reading(figures, 'is expected')}"
    elif load_percent is None:
        what = f"the housing {_reading(figures, 'was the most when it was healthy')}"
    else:
        what = f"at a load of {load_percent:.0f} %, the housing {_reading(figures, 'is expected')}"
    return f"{condition.title}: {what}.{_growth(figures.forecast) if figures.forecast else ''}"


def _reading(figures: Figures, expectation: str) -> str:
    unit, step = ("°C", "K") if figures.unit == "celsius" else ("levels", "levels")
    return (
        f"reads {figures.measured:.1f} {unit} where {figures.expected:.1f} {unit} {expectation} "
        f"({figures.excess:+.1f} {step})"
    )


def _growth(forecast: Forecast) -> str:
    rate = f" The excess grows by {forecast.kelvin_per_day:.2g} K a day"
    if not forecast.latest_days:
        return f"{rate}."
    return f"{rate}, and will be critical in {forecast.soonest_days:.0f} to {forecast.latest_days + 0.5:.0f} days."
