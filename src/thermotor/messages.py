"""What thermotor tells the plant: the JSON on MQTT, which the HTTP API and the metrics also draw on."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

from thermotor.conditions import Severity
from thermotor.diagnosis import Reason
from thermotor.events import EventKind

Time = Annotated[
    datetime,
    PlainSerializer(
        lambda time: time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        return_type=str,
        when_used="json",
    ),
]
Rounded = Annotated[
    float, PlainSerializer(lambda value: round(value, 4), return_type=float, when_used="json")
]


def utc_now() -> datetime:
    return datetime.now(UTC)


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Message(Part):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    time: Time = Field(default_factory=utc_now)
    """When the message was made, in UTC."""


class DiagnosisMessage(Message):
    condition: str
    """One of the model's conditions, or `unknown`."""
    title: str
    """The condition, or the reason for `unknown`, in plain words."""
    confidence: Rounded | None
    """From 0 to 1; null for `unknown`."""
    probabilities: dict[str, Rounded]
    """The smoothed chance of each condition; empty for `unknown`."""
    reason: Reason | None
    """Why the condition is `unknown`; otherwise null."""
    thermal_state: str


class AlarmText(Part):
    alarm: str
    """`diagnosis`, `baseline`, `monitor`, `test` or a rule's name."""
    severity: Severity
    condition: str
    confidence: Rounded | None
    message: str
    action: str
    """What maintenance should do."""


class StandingAlarm(AlarmText):
    pass


class AlarmsMessage(Message):
    alarms: list[StandingAlarm]


class EventMessage(AlarmText, Message):
    id: str
    """Unique. Delivery is at least once, so drop an id that you have seen."""
    seq: int
    """Rises by one with each of this motor's events. Order by this and not by time."""
    node: str
    motor: str
    event: EventKind


class StatusMessage(Message):
    camera_up: bool
    detail: str | None
    """What is wrong with the camera, in plain words."""
    model: str
    """What the model was trained on."""
    frames_analysed: int
    frames_dropped: int


class RegionMessage(Part):
    max: Rounded
    mean: Rounded
    min: Rounded
    hottest: tuple[Rounded, Rounded]
    """The hottest pixel, as shares of the picture's width and height."""


class TemperaturesMessage(Message):
    unit: Literal["celsius", "levels"] | None
    """`levels` are a palette's steps or a sensor's counts, and not temperatures. Null without frames."""
    regions: dict[str, RegionMessage]
    """Empty without frames."""


class MotorState(Part):
    """One motor's retained topics, by name."""

    diagnosis: DiagnosisMessage
    alarms: AlarmsMessage
    status: StatusMessage
    temperatures: TemperaturesMessage
