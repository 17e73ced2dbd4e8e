"""From a frame to an observation. The daemon and `replay` share it."""

import cv2

from thermotor.conditions import Severity
from thermotor.config.root import Config
from thermotor.errors import ConfigError, ModelError
from thermotor.frame import Frame
from thermotor.model.model import Model
from thermotor.observation import Observation, RegionReading
from thermotor.vision.scene import measure_scene


def load_models(config: Config) -> dict[str, Model]:
    """Each motor's model. Motors that name the same file share it."""
    loaded: dict[str, Model] = {}
    for motor in config.motors:
        if (name := config.model_of(motor)) in loaded:
            continue
        try:
            loaded[name] = model = Model.load(name)
        except ModelError as error:
            raise ConfigError(f"model of motors.{motor}: {error}") from error
        if all(config.describe(condition).severity is not Severity.NONE for condition in model.conditions):
            raise ConfigError(
                f"{name} has no healthy condition, so every frame would be a fault. Add [conditions.NAME] "
                f'with severity = "none" for one of: {", ".join(model.conditions)}.'
            )
    return {motor: loaded[config.model_of(motor)] for motor in config.motors}


class Analyser:
    def __init__(self, model: Model) -> None:
        self.model = model

    def analyse(self, frame: Frame) -> Observation:
        diagnosis = self.model.diagnose_scene(frame, measure_scene(frame.heat))
        gain, offset = frame.calibration or (1, 0)
        low, high, _, (x, y) = cv2.minMaxLoc(frame.heat)
        height, width = frame.heat.shape
        high, mean, low = (gain * value + offset for value in (high, float(frame.heat.mean()), low))
        whole = RegionReading(high, mean, low, hottest=(x / width, y / height))
        return Observation(diagnosis, {"frame": whole}, frame.calibration is not None)
