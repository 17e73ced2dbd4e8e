"""A station as the web package sees it. Nothing here runs unless someone asks."""

import threading
import time
from pathlib import Path

import numpy as np

from thermotor.baseline.loads import Baseline
from thermotor.classifier.explanation import weigh_points
from thermotor.config.regions import Shape
from thermotor.daemon.jobs import Jobs
from thermotor.daemon.station import Sight, Station
from thermotor.domain.commands import Command
from thermotor.domain.messages import EventMessage, MotorState
from thermotor.imaging.drawing import Span, colour, highlight, to_jpeg
from thermotor.imaging.frame import Frame
from thermotor.pipeline.comparison import excess_over_baseline
from thermotor.vision.features import extract_features
from thermotor.vision.scene import HEIGHT, WIDTH
from thermotor.web.motor import Description, Picture, WeightedPoint

# However many people watch, a motor's picture is encoded no more often than this.
_PICTURE_SECONDS = 0.2
_POINTS_SHOWN = 8
# The difference picture reaches full colour at this share of the motor's rise, or at the greatest difference.
_FULL_DIFFERENCE_SHARE = 0.3


class StationView:
    def __init__(self, station: Station, recordings: Path) -> None:
        self.jobs = Jobs(station, recordings)
        self._station = station
        self._lock = threading.Lock()
        self._pictures: dict[bool, tuple[float, int, Picture | None]] = {}

    def state(self) -> MotorState:
        return self._station.state()

    def command(self, command: Command) -> list[EventMessage]:
        return self._station.command(command)

    def install_baseline(self, baseline: Baseline) -> None:
        self._station.install_baseline(baseline)

    def newest_frame(self) -> tuple[int, Frame] | None:
        return (sight.number, sight.frame) if (sight := self._station.sight()) else None

    def describe(self) -> Description:
        def outlines(shapes: dict[str, Shape]) -> dict[str, list[tuple[float, float]]]:
            return {name: list(shape.corners) for name, shape in shapes.items()}

        analyser = self._station.analyser
        return Description(
            camera_digest=analyser.settings.camera_digest,
            conditions={name: condition.title for name, condition in analyser.knowledge.conditions.items()},
            regions=outlines(dict(analyser.settings.regions)),
            masks=outlines(analyser.settings.masks),
        )

    def picture(self, *, difference: bool) -> Picture | None:
        if not (sight := self._station.sight()):
            return None
        with self._lock:
            made_at, number, picture = self._pictures.get(difference, (-np.inf, -1, None))
            if number != sight.number and time.monotonic() - made_at >= _PICTURE_SECONDS:
                picture = self._draw_difference(sight) if difference else self._draw_heat(sight)
                self._pictures[difference] = (time.monotonic(), sight.number, picture)
            return picture

    def weighted_points(self) -> list[WeightedPoint]:
        sight, analyser = self._station.sight(), self._station.analyser
        if sight is None or sight.observation.diagnosis.reason:
            return []
        model = analyser.model
        scene = model.in_own_levels(sight.frame, analyser.scene_of(sight.frame))
        features = extract_features(scene, model.manifest.features)
        weighted = sorted(zip(weigh_points(model.classifier, features).tolist(), features.points.tolist(), strict=True))
        return [
            WeightedPoint(x=(x + 0.5) / WIDTH, y=(y + 0.5) / HEIGHT, size=size / WIDTH, weight=weight)
            for weight, (x, y, size) in weighted[::-1][:_POINTS_SHOWN]
            if weight > 0
        ]

    def _draw_heat(self, sight: Sight) -> Picture:
        heat = self._station.analyser.unmasked(sight.frame)
        span, scale = Span.of(heat), sight.frame.scale
        return Picture(to_jpeg(colour(sight.frame.heat, span)), scale.of(span.low), scale.of(span.high))

    def _draw_difference(self, sight: Sight) -> Picture | None:
        baseline = self._station.baseline
        if baseline is None or not baseline.suits(sight.observation):
            return None
        excess = excess_over_baseline(sight.observation, baseline)
        full = max(float(excess.max()), _FULL_DIFFERENCE_SHARE * min(load.peak for load in baseline.loads))
        return Picture(
            to_jpeg(highlight(sight.frame.heat, excess / np.float32(full))), 0, sight.frame.scale.gain * full
        )
