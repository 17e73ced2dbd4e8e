"""Compiling, or loading from numba's cache, before the first frame can be kept waiting."""

from collections.abc import Iterable

import numpy as np

from thermotor.cameras.yuv import unpack_yuv422
from thermotor.frame import Frame
from thermotor.model.model import Model
from thermotor.vision.features import extract_features
from thermotor.vision.scene import HEIGHT, WIDTH, measure_scene


def warm_up(models: Iterable[Model]) -> None:
    unpack_yuv422(np.zeros((2, 720, 2), np.uint8), "YUYV")
    for model in set(models):
        frame = Frame.from_picture(np.zeros((HEIGHT, WIDTH, 3), np.uint8), model.palette)
        features = extract_features(measure_scene(frame.heat), model.manifest.features)
        model.classifier.forest.probabilities(model.classifier.vector(features))
        model.classifier.strangeness(features)
