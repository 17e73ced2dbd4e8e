"""From a frame to an observation. The daemon, `replay` and `commission` share it."""

from thermotor.classifier.manifest import no_hotter_than
from thermotor.classifier.model import Model
from thermotor.config.root import Config
from thermotor.domain.arrays import Heat
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import HEALTHY, Reason
from thermotor.domain.errors import ConfigError, ModelError
from thermotor.domain.observation import Observation
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.imaging.palette import MAX_STRAY_RATIO
from thermotor.monitoring.knowledge import Knowledge
from thermotor.monitoring.monitor import Monitor
from thermotor.vision.regions import Layout
from thermotor.vision.scene import Scene, measure_scene

# A rise below this is a room's own unevenness.
_COLD_PEAK_KELVIN = 1.5
_SPECK_COLD_PEAKS = 4


def load_model(config: Config, motor: str) -> Model:
    name = config.model_of(motor)
    try:
        model = Model.load(name)
    except ModelError as error:
        raise ConfigError(f"model of motors.{motor}: {error}") from error
    # Only under this name does training learn what the healthy motor looks like at a light load.
    if HEALTHY not in model.conditions:
        raise ConfigError(
            f"{name} has no condition named {HEALTHY}, only {', '.join(model.conditions)}. "
            f"Rename the folder of the healthy pictures to {HEALTHY}, and train again."
        )
    return model


def load_models(config: Config) -> dict[str, Model]:
    """Each motor's model. Motors that name the same file share it."""
    users = {config.model_of(motor): motor for motor in config.motors}
    loaded = {name: load_model(config, motor) for name, motor in users.items()}
    return {motor: loaded[config.model_of(motor)] for motor in config.motors}


class Analyser:
    def __init__(self, config: Config, motor: str, model: Model) -> None:
        self.model = model
        self.settings = config.motors[motor]
        conditions = {name: config.describe(name) for name in model.conditions}
        healthy = [name for name, condition in conditions.items() if condition.severity is Severity.NONE]
        self.knowledge = Knowledge(
            conditions, no_hotter_than(model.manifest.conditions, healthy), self._cold_peak(model.manifest.unit)
        )
        self._layout: Layout | None = None

    def new_monitor(self, now: float, stall_seconds: float | None = None) -> Monitor:
        return Monitor(self.settings, self.knowledge, now, stall_seconds or self.settings.stall_seconds)

    def unmasked(self, frame: Frame) -> Heat:
        return self._layout_for(frame).unmask(frame.heat)

    def scene_of(self, frame: Frame) -> Scene:
        return measure_scene(self.unmasked(frame))

    def analyse(self, frame: Frame) -> Observation:
        scene, scale, cold_peak = self.scene_of(frame), frame.scale, self._cold_peak(frame.unit)
        return Observation(
            diagnosis=self.model.diagnose_scene(frame, scene),
            unit=frame.unit,
            scale=scale,
            background=scene.background,
            peak=scene.peak,
            cold_peak=cold_peak,
            span_used_ratio=(scene.background + float(scene.quantiles[-1])) / frame.ceiling,
            pose=scene.pose,
            heat_map=scene.heat_map,
            flaw=_flaw(frame, scene, cold_peak),
            fingerprint=hash((scene.background, scene.peak, scene.heat_map.tobytes())),
            regions=self._layout_for(frame).measure(frame.heat, scale),
        )

    def _layout_for(self, frame: Frame) -> Layout:
        layout = self._layout
        if layout is None or layout.shape != frame.heat.shape:
            layout = self._layout = Layout(frame.heat.shape, self.settings.regions, self.settings.masks.values())
        return layout

    def _cold_peak(self, unit: Unit) -> float:
        """A model that knows a fainter motor, in this unit, lowers it."""
        usual = _COLD_PEAK_KELVIN * unit.per_kelvin
        return min(usual, self.model.blank_peak) if unit is self.model.manifest.unit else usual


def _flaw(frame: Frame, scene: Scene, cold_peak: float) -> Reason | None:
    if frame.stray_ratio > MAX_STRAY_RATIO:
        return Reason.WRONG_PALETTE
    if scene.clips_at(frame.ceiling):
        return Reason.SATURATED
    # The last quantile sees a hot thing that is too small to set the peak.
    is_blank = max(scene.peak, scene.quantiles[-1] / _SPECK_COLD_PEAKS) <= cold_peak
    return Reason.BLANK if is_blank else None
