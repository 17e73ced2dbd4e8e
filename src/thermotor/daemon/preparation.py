"""Everything that a configuration needs and that can fail or take long, done before a daemon starts."""

from collections.abc import Iterable
from importlib.util import find_spec

import numpy as np

from thermotor.cameras import yuv
from thermotor.cameras.decoding import Decoder
from thermotor.classifier.model import Model
from thermotor.classifier.voting import calibrate
from thermotor.config.cameras import RtspCamera
from thermotor.config.root import Config
from thermotor.domain.errors import ConfigError, advice_to_install
from thermotor.imaging.frame import Frame
from thermotor.outputs.mqtt.client import tls_context
from thermotor.pipeline.analysis import load_models
from thermotor.vision.features import extract_features
from thermotor.vision.regions import Layout
from thermotor.vision.scene import HEIGHT, WIDTH, measure_scene
from thermotor.web.server import check_tls


def prepare(config: Config) -> dict[str, Model]:
    """Each motor's model. Raises ConfigError if a file that the configuration names is missing or bad."""
    models = load_models(config)
    if config.modbus and not find_spec("pymodbus"):
        raise ConfigError(f"[modbus] {advice_to_install('modbus')}")
    check_tls(config.http)
    if config.http.read_password() == "":
        raise ConfigError("the password under [http] is empty")
    if config.mqtt:
        config.mqtt.read_password()
        tls_context(config.mqtt)
    for motor in config.motors.values():
        Decoder(motor.camera)
        if isinstance(motor.camera, RtspCamera):
            motor.camera.read_password()
    _warm_up(set(models.values()))
    return models


def _warm_up(models: Iterable[Model]) -> None:
    """Compile, or load from numba's cache, before the first frame can be kept waiting."""
    yuv.warm_up()
    for model in models:
        for picture in (np.zeros((HEIGHT, WIDTH, 3), np.uint8), np.zeros((HEIGHT, WIDTH), np.float32)):
            frame = Frame.from_picture(picture, model.palette)
            Layout(frame.heat.shape, {}, []).measure(frame.heat, frame.scale)
            scene = measure_scene(frame.heat)
        features = extract_features(scene, model.manifest.features)
        calibrate(model.classifier.forest.probabilities(model.classifier.vector(features)), model.manifest.sharpness)
        model.classifier.strangeness(features)
