"""The `[motors.NAME.camera]` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from thermotor.config.base import Count, FilePath, Flag, FrameRate, Number, Seconds, Section
from thermotor.palette import PALETTE_NAMES


class PictureCamera(Section):
    """What all cameras that give pictures have in common."""

    palette: str = "dali"
    span_celsius: tuple[Number, Number] | None = None

    @property
    def gives_celsius(self) -> bool:
        return self.span_celsius is not None

    @field_validator("palette")
    @classmethod
    def _palette_exists(cls, name: str) -> str:
        if name not in PALETTE_NAMES:
            raise ValueError(f"choose from {', '.join(PALETTE_NAMES)}")
        return name

    @field_validator("span_celsius")
    @classmethod
    def _span_rises(cls, span: tuple[float, float] | None) -> tuple[float, float] | None:
        if span and not -273.15 <= span[0] < span[1]:
            raise ValueError("write the colder end first, such as [20, 120]")
        return span


class FilesCamera(PictureCamera):
    type: Literal["files"]
    path: FilePath
    fps: FrameRate = 10
    loop: Flag = False
    temperatures: Flag = False

    @property
    def gives_celsius(self) -> bool:
        return self.temperatures or super().gives_celsius


class UvcCamera(PictureCamera):
    type: Literal["uvc"]
    device: FilePath
    format: Literal["YUYV", "UYVY", "MJPG"] | None = None
    size: tuple[Count, Count] | None = None


class Step(Section):
    condition: Literal["stopped", "healthy", "bearing_hot", "fan_failure", "stator_short", "locked_rotor"]
    seconds: Annotated[Seconds, Field(gt=0)]


class SimulatedCamera(Section):
    type: Literal["simulated"]
    fps: FrameRate = 10
    script: tuple[Step, ...] = (Step(condition="healthy", seconds=60),)
    time_constant_seconds: Annotated[Seconds, Field(gt=0)] = 600
    start_warm: Flag = True
    size: tuple[Annotated[Count, Field(ge=32, le=2048)], Annotated[Count, Field(ge=24, le=2048)]] = (320, 240)
    seed: Annotated[Count, Field(ge=0)] = 0

    @property
    def gives_celsius(self) -> bool:
        return True

    @model_validator(mode="after")
    def _has_a_step(self) -> Self:
        if not self.script:
            raise ValueError("the script needs at least one step")
        return self


CameraSettings = Annotated[FilesCamera | UvcCamera | SimulatedCamera, Field(discriminator="type")]
