"""The sections that say when a motor's alarms are raised."""

from typing import Self

from pydantic import model_validator

from thermotor.conditions import Severity
from thermotor.config.base import Ratio, Seconds, Section


class AlarmSettings(Section):
    raise_after_seconds: Seconds = 10
    clear_after_seconds: Seconds = 60
    raise_probability: Ratio = 0.8
    clear_probability: Ratio = 0.3
    no_frames_after_seconds: Seconds = 30

    @model_validator(mode="after")
    def _thresholds_are_apart(self) -> Self:
        if self.clear_probability >= self.raise_probability:
            raise ValueError("clear_probability must be lower than raise_probability")
        return self


class ConditionSettings(Section):
    """Overrides what thermotor knows of a condition."""

    title: str | None = None
    severity: Severity | None = None
    action: str | None = None
