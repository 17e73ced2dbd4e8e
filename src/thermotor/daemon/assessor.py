"""The daemon's door to analysis, monitoring and the baseline: frames, ticks and commands in, events out."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from thermotor.baseline.loads import Baseline
from thermotor.classifier.explanation import weigh_points
from thermotor.classifier.model import Model
from thermotor.config.root import Config
from thermotor.domain.arrays import Floats, Heat
from thermotor.domain.commands import Command
from thermotor.domain.errors import CommissioningError
from thermotor.domain.events import AlarmStatus, Event
from thermotor.domain.health import Problem
from thermotor.domain.observation import Observation
from thermotor.domain.snapshot import Assessment
from thermotor.imaging.frame import Frame
from thermotor.monitoring.inputs import PlantInputs
from thermotor.pipeline.analysis import Analyser
from thermotor.pipeline.comparison import excess_over_baseline, healthy_frame
from thermotor.store.baselines import parse_baseline, read_baseline, write_baseline
from thermotor.system.log import log
from thermotor.vision.features import extract_features

# The difference picture reaches full colour at this share of the motor's rise, or at the greatest difference.
_FULL_DIFFERENCE_SHARE = 0.3


class AnalysedFrame(NamedTuple):
    """A frame, and what analysis made of it. Any thread may ask it for the makings of a picture."""

    frame: Frame
    observation: Observation
    analyser: Analyser
    baseline: Baseline | None

    def unmasked_heat(self) -> Heat:
        return self.analyser.unmasked(self.frame)

    def as_healthy(self) -> Frame | None:
        """How the motor should look. None without a baseline that suits the frame."""
        if self.baseline is None or not self.baseline.suits(self.observation):
            return None
        return healthy_frame(self.frame, self.observation, self.baseline)

    def deviation(self) -> tuple[Floats, float] | None:
        """The excess over the baseline across the scene, and the excess to draw in full colour."""
        if self.baseline is None or not self.baseline.suits(self.observation):
            return None
        excess = excess_over_baseline(self.observation, self.baseline)
        least_rise = min(load.peak for load in self.baseline.loads)
        return excess, max(float(np.max(excess)), _FULL_DIFFERENCE_SHARE * least_rise)

    def weighted_points(self) -> list[tuple[float, list[float]]]:
        """Each interest point's weight in the diagnosis, and its x, y and size in the scene's pixels."""
        if self.observation.diagnosis.reason:
            return []
        model = self.analyser.model
        scene = model.in_own_levels(self.frame, self.analyser.scene_of(self.frame))
        features = extract_features(scene, model.manifest.features)
        return list(zip(weigh_points(model.classifier, features).tolist(), features.points.tolist(), strict=True))


class Assessor:
    """Decides one motor's condition and alarms. Only `analyse` is thread-safe: for the rest, its owner holds a lock.

    Times are monotonic seconds.
    """

    def __init__(self, config: Config, motor: str, model: Model, alarms: Mapping[str, AlarmStatus], now: float) -> None:
        self._motor = motor
        self._baseline_path = config.baseline_path(motor)
        self._analyser = Analyser(config, motor, model)
        self._inputs = PlantInputs(self._analyser.settings.inputs)
        self._newest: tuple[AnalysedFrame, float] | None = None
        #: The monitor's alarms, copied only when its revision changes.
        self._alarms: Mapping[str, AlarmStatus] = {}
        self._alarms_revision: int | None = None
        self._new_monitor(alarms, now)

    @property
    def newest(self) -> AnalysedFrame | None:
        """None while the camera gives no frames."""
        return self._newest[0] if self._newest and self._monitor.has_frames else None

    def assessment(self) -> Assessment:
        monitor, baseline = self._monitor, self._monitor.departure.baseline
        if (revision := monitor.revision) != self._alarms_revision:
            self._alarms, self._alarms_revision = monitor.alarms, revision
        return Assessment(
            diagnosis=monitor.diagnosis,
            thermal_state=monitor.thermal.state,
            problem=monitor.sight.problem,
            has_frames=monitor.has_frames,
            alarms=self._alarms,
            observation=monitor.observation,
            fault_chance=monitor.fault_chance,
            baseline_loads=len(baseline.loads) if baseline else 0,
            conditions=self._analyser.knowledge.conditions,
            model_description=self._analyser.model.manifest.description,
        )

    def analyse(self, frame: Frame) -> AnalysedFrame:
        """The slow half of a frame's work. It changes nothing."""
        analyser = self._analyser
        return AnalysedFrame(frame, analyser.analyse(frame), analyser, self._monitor.departure.baseline)

    def observe(self, analysed: AnalysedFrame, now: float) -> list[Event]:
        if analysed.analyser is not self._analyser:  # the settings have changed since
            analysed = self.analyse(analysed.frame)
        self._newest = (analysed, now)
        return self._monitor.observe(analysed.observation, now, self._inputs.at(now))

    def tick(self, now: float) -> list[Event]:
        return self._monitor.tick(now)

    def command(self, command: Command, now: float) -> list[Event]:
        return self._monitor.command(command, now)

    def receive_input(self, name: str, payload: bytes, now: float) -> None:
        if name in self._inputs.settings:  # a reload may have removed it while the message was on its way
            self._inputs.receive(name, payload, now)

    def install_baseline(self, content: bytes) -> None:
        """Raises CommissioningError if the content is no baseline file."""
        baseline = parse_baseline(content, "the baseline")
        write_baseline(self._baseline_path, baseline)
        self._adopt(baseline)

    def reconfigure(self, config: Config, model: Model, now: float) -> list[Event]:
        """Take new settings, and read the baseline file again, which is how a commissioning is undone."""
        old, new = self._analyser, Analyser(config, self._motor, model)
        self._analyser = new
        if new.settings.inputs != old.settings.inputs:
            self._inputs = PlantInputs(new.settings.inputs)
        if new.settings.camera != old.settings.camera:
            self._newest = None
        if (new.settings, new.knowledge) != (old.settings, old.knowledge):
            return self.restore(self._monitor.alarms, now)
        self._read_baseline()
        return []

    def restore(self, alarms: Mapping[str, AlarmStatus], now: float) -> list[Event]:
        """Carry on with these alarms, and with the baseline file as it is now."""
        if not (self._newest and self._monitor.has_frames):
            self._new_monitor(alarms, now)
            return []
        # The camera stays open, and its next picture may be hours away, so the new monitor sees the last one.
        analysed, arrived = self._newest
        self._new_monitor(alarms, arrived)
        return self.observe(self.analyse(analysed.frame), arrived)

    def _new_monitor(self, alarms: Mapping[str, AlarmStatus], now: float) -> None:
        self._monitor = self._analyser.new_monitor(now)
        self._monitor.restore(alarms)
        self._alarms_revision = None
        self._read_baseline()

    def _read_baseline(self) -> None:
        try:
            self._adopt(read_baseline(self._baseline_path))
        except CommissioningError as error:
            log.error("%s: %s", self._motor, error)
            self._monitor.set_up_problem = Problem.BASELINE_UNUSABLE

    def _adopt(self, baseline: Baseline | None) -> None:
        self._monitor.adopt(baseline)
        if self._newest:
            analysed, arrived = self._newest
            self._newest = (analysed._replace(baseline=baseline), arrived)
