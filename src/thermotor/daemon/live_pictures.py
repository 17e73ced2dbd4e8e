"""A motor's pictures for the web page. Nothing here runs unless someone asks."""

import threading
import time

import numpy as np

from thermotor.daemon.analysed_frame import AnalysedFrame
from thermotor.daemon.motor import RunningMotor
from thermotor.domain.observation import Plant
from thermotor.imaging.drawing import Span, colour, highlight, to_jpeg
from thermotor.imaging.frame import Frame
from thermotor.web.motor import Picture, WeightedPoint

# However many people watch, a motor's picture is encoded no more often than this.
_PICTURE_SECONDS = 0.2
_POINTS_SHOWN = 8


class LivePictures:
    """Draws one motor's newest frame, and shares each drawing among the viewers."""

    def __init__(self, motor: RunningMotor) -> None:
        self._motor = motor
        self._lock = threading.Lock()
        self._pictures: dict[bool, tuple[float, int, Picture | None]] = {}

    def newest_frame(self) -> tuple[int, Frame, Plant] | None:
        return (newest.number, newest.analysed.frame, newest.analysed.plant) if (newest := self._motor.newest) else None

    def shown_frame(self) -> Frame | None:
        return newest.analysed.shown() if (newest := self._motor.newest) else None

    def picture(self, *, difference: bool) -> Picture | None:
        if not (newest := self._motor.newest):
            return None
        with self._lock:
            made_at, number, picture = self._pictures.get(difference, (-np.inf, -1, None))
            is_outdated = number != newest.number or picture is None
            if is_outdated and time.monotonic() - made_at >= _PICTURE_SECONDS:
                picture = _draw_difference(newest.analysed) if difference else _draw_heat(newest.analysed)
                self._pictures[difference] = (time.monotonic(), newest.number, picture)
            return picture

    def weighted_points(self) -> list[WeightedPoint]:
        weighted = newest.analysed.weighted_points() if (newest := self._motor.newest) else []
        return [
            WeightedPoint(x=x, y=y, size=size, weight=weight)
            for weight, x, y, size in sorted(weighted, reverse=True)[:_POINTS_SHOWN]
            if weight > 0
        ]


def _draw_heat(analysed: AnalysedFrame) -> Picture:
    span, frame = Span.of(analysed.unmasked_heat()), analysed.shown()
    return Picture(to_jpeg(colour(frame.heat, span)), frame.scale.of(span.low), frame.scale.of(span.high))


def _draw_difference(analysed: AnalysedFrame) -> Picture | None:
    if (excess := analysed.excess()) is None:
        return None
    shares, full = excess
    return Picture(to_jpeg(highlight(analysed.shown().heat, shares)), 0, full)
