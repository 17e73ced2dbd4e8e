"""The whole configuration."""

import os
import re
import socket
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from thermotor.bundled import LABORATORY_MODEL, SIMULATION_MODEL
from thermotor.conditions import Condition, describe_condition
from thermotor.config.alarms import AlarmSettings, ConditionSettings
from thermotor.config.base import Count, FilePath, FrameRate, ModelName, Name, Section
from thermotor.config.cameras import CameraSettings, SimulatedCamera
from thermotor.config.outputs import HttpSettings, MqttSettings

MAX_MOTORS = 256


def _host_name() -> str:
    return re.sub(r"[^\w.-]", "-", socket.gethostname())


def _default_state_dir() -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd.split(":")[0])
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "thermotor"


class MotorSettings(Section):
    camera: CameraSettings
    model: ModelName | None = None
    analyse_fps: FrameRate | None = None
    alarm: AlarmSettings = AlarmSettings()

    @property
    def stall_seconds(self) -> float:
        """How long without a frame counts as a stopped camera. A shutter calibration takes up to 3 s."""
        rates = (self.analyse_fps, getattr(self.camera, "fps", None))
        return max([4.0] + [2.5 / fps for fps in rates if fps])


class Config(Section):
    node: Name = Field(default_factory=_host_name)
    state_dir: FilePath = Field(default_factory=_default_state_dir)
    model: ModelName | None = None
    workers: Annotated[Count, Field(ge=1, le=256)] | None = None
    mqtt: MqttSettings | None = None
    http: HttpSettings = HttpSettings()
    conditions: dict[str, ConditionSettings] = {}
    motors: Annotated[dict[Name, MotorSettings], Field(min_length=1, max_length=MAX_MOTORS)]

    def model_of(self, motor: str) -> str:
        settings = self.motors[motor]
        simulated = isinstance(settings.camera, SimulatedCamera)
        return settings.model or self.model or (SIMULATION_MODEL if simulated else LABORATORY_MODEL)

    def describe(self, condition: str) -> Condition:
        overrides = self.conditions.get(condition, ConditionSettings())
        return replace(describe_condition(condition), **overrides.model_dump(exclude_none=True))
