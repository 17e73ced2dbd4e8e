"""The live terminal view. It knows only what a subscriber is told."""

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from thermotor.domain.diagnosis import HEALTHY, UNKNOWN
from thermotor.domain.messages import AlarmsMessage, DiagnosisMessage, EventMessage

_BAR_CHARACTERS = 30
_LIKELIEST_SHOWN = 4


def event_line(event: EventMessage) -> Text:
    line = f"{event.time.astimezone():%X}  {event.alarm} alarm {event.event}: {event.condition}"
    return Text(line, "green" if event.event == "cleared" else "bold red")


def diagnosis_line(diagnosis: DiagnosisMessage) -> Text:
    detail = diagnosis.title if diagnosis.confidence is None else f"{diagnosis.confidence:.0%}"
    return Text(f"{diagnosis.time.astimezone():%X}  {diagnosis.condition} ({detail})")


def motor_panel(diagnosis: DiagnosisMessage | None, alarms: AlarmsMessage | None) -> RenderableType:
    if diagnosis is None or alarms is None:
        return Text("Waiting for the daemon…", "dim")
    style = {HEALTHY: "green", UNKNOWN: "dim"}.get(diagnosis.condition, "yellow")
    bars = Table.grid(padding=(0, 2))
    for condition, chance in sorted(diagnosis.probabilities.items(), key=lambda item: -item[1])[:_LIKELIEST_SHOWN]:
        bars.add_row(
            condition.ljust(14),
            ("█" * round(chance * _BAR_CHARACTERS)).ljust(_BAR_CHARACTERS),
            f"{chance:4.0%}",
        )
    standing = [
        Text(f"ALARM, {alarm.severity}: {alarm.message}\n{alarm.action}", "bold red") for alarm in alarms.alarms
    ]
    return Panel(
        Group(Text(diagnosis.title, f"bold {style}"), bars, *(standing or [Text("No alarm", "dim")])),
        title="motor1",
    )
