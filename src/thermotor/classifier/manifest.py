"""What a model file says about itself."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from thermotor.domain.diagnosis import UNKNOWN
from thermotor.domain.record import Record
from thermotor.domain.units import Unit
from thermotor.vision.features import FeatureSettings

FORMAT_VERSION = 1

Positive = Annotated[float, Field(gt=0)]


class ConditionRecord(Record):
    name: str = Field(min_length=1)
    pictures: int
    #: The least, median and greatest rise of the motor over its background, in the model's unit.
    peak: tuple[float, float, float]
    #: A frame that the forest gives to this condition is unfamiliar past this, times its allowance.
    strangeness_limit: Positive


def no_hotter_than(conditions: Sequence[ConditionRecord], healthy: Collection[str]) -> frozenset[str]:
    """The cool faults: those whose usual heat a healthy motor reaches, and so passes through when it starts."""
    hottest = max((each.peak[2] for each in conditions if each.name in healthy), default=-math.inf)
    return frozenset(each.name for each in conditions if each.name not in healthy and each.peak[1] <= hottest)


class PaletteRecord(Record):
    name: str
    #: Six hexadecimal digits of blue, green and red for each level, coldest first.
    bgr: str = Field(pattern=r"^([0-9a-f]{6}){2,256}$")


class Manifest(Record):
    format_version: int = Field(default=FORMAT_VERSION, ge=FORMAT_VERSION, le=FORMAT_VERSION)
    description: str
    conditions: list[ConditionRecord] = Field(min_length=2)
    features: FeatureSettings
    unit: Unit
    palette: PaletteRecord | None
    #: The greatest background plus peak in training, which tells whether clipped pictures were learned.
    hottest: float
    #: The least and greatest width and height of the motor, as standard deviations in the scene's pixels.
    x_spread: tuple[Positive, Positive]
    y_spread: tuple[Positive, Positive]
    sharpness: float = Field(gt=0, le=20)
    seed: int
    data_sha256: str
    #: Measured on runs of training pictures that were held out in turn.
    scores: dict[str, float]
    trained_with: dict[str, str]

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        names = [condition.name for condition in self.conditions]
        if len({*names, UNKNOWN}) != len(names) + 1:
            raise ValueError(f"conditions must differ from each other and from {UNKNOWN!r}")
        if (self.palette is None) == (self.unit is Unit.LEVELS):
            raise ValueError("a model has a palette exactly when its unit is levels")
        ranges = [self.x_spread, self.y_spread, *(condition.peak for condition in self.conditions)]
        if any(list(values) != sorted(values) for values in ranges):
            raise ValueError("peaks and spreads must run from least to greatest")
        return self
