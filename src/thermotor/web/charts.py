"""Trends as SVG, drawn by leather."""

import io
from collections.abc import Iterator, Mapping, Sequence

import leather

from thermotor.store.trends import PERIODS, Point

_HEIGHT_PIXELS = 220
_MOST_LINES = 8
_LAST_LABEL_PIXELS = 12
# Each period's unit in seconds, the unit's symbol, and the ticks in that unit.
_TIME_AXES = {
    "hour": (60, "min", [-60, -45, -30, -15, 0]),
    "day": (3600, "h", [-24, -18, -12, -6, 0]),
    "month": (86400, "d", [-30, -20, -10, 0]),
    "year": (30.5 * 86400, "mo", [-12, -9, -6, -3, 0]),
    "two_years": (30.5 * 86400, "mo", [-24, -18, -12, -6, 0]),
}
_HOTTEST_KINDS = ("celsius", "levels")
_DASHES = ("none", "6 3", "2 2")

leather.theme.background_color = "#ffffff"
leather.theme.margin = 0.025
leather.theme.label_color = leather.theme.legend_color = "#55616b"
leather.theme.zero_color = leather.theme.tick_color
leather.theme.tick_font_family = leather.theme.legend_font_family = "sans-serif"
leather.theme.tick_font_size = leather.theme.legend_font_size = 12
# No red and no green: on this page, red means an alarm.
leather.theme.default_series_colors = ["#1f5f8b", "#56b4e9", "#6a4c93", "#333333", "#8c7853", "#8a949c"] * 2


def draw_trend(
    series: Mapping[str, Sequence[Point]], kind: str, period: str, width_pixels: int, now: float
) -> str | None:
    """Series are named KIND/LINE. None if this kind has no readings in the period."""
    lines = {name.partition("/")[2]: points for name, points in series.items() if name.startswith(f"{kind}/")}
    if not lines:
        return None
    unit_seconds, symbol, ticks = _TIME_AXES[period]
    is_share = kind == "percent"
    chart, values = leather.Chart(), []
    for number, (name, points) in enumerate(list(lines.items())[:_MOST_LINES]):
        data = list(_with_gaps(points, PERIODS[period].step_seconds, now, use_mean=kind not in _HOTTEST_KINDS))
        values += [value for _, value in data if value is not None]
        data = [(max(seconds / unit_seconds, ticks[0]), value) for seconds, value in data]
        chart.add_line(data, name=name, stroke_dasharray=_DASHES[number % len(_DASHES)])
    chart.set_x_scale(_Exact(ticks[0], -ticks[0] * _LAST_LABEL_PIXELS / width_pixels))
    chart.add_x_axis(ticks, lambda value, *_: f"{value} {symbol}" if value else "now")
    chart.add_y_scale(*((0, 100) if is_share else (int(min(values)) - 2, int(max(values)) + 2)))
    svg = io.StringIO()
    chart.to_svg(svg, width_pixels, _HEIGHT_PIXELS)
    return svg.getvalue()


class _Exact(leather.Linear):  # type: ignore[misc]
    """leather widens a scale to round numbers, which would leave a day's chart with hours to spare."""

    def __init__(self, least: float, most: float) -> None:
        super().__init__(least, most)
        self._ends = (least, most)

    def project(self, value: float, range_min: float, range_max: float) -> float:
        least, most = self._ends
        return round(range_min + (range_max - range_min) * (value - least) / (most - least), 1)


def _with_gaps(
    points: Sequence[Point], step_seconds: int, now: float, *, use_mean: bool
) -> Iterator[tuple[float, float | None]]:
    """Seconds from now. The line breaks where readings are missing, and a lone reading is a short dash."""
    for index, point in enumerate(points):
        middle, value = point.unix_seconds - now, point.mean if use_mean else point.max
        starts_run = index == 0 or point.unix_seconds - points[index - 1].unix_seconds > step_seconds
        if starts_run:
            if index > 0:
                yield middle - step_seconds / 2, None
            yield middle - step_seconds / 2, value
        yield min(middle, 0), value
