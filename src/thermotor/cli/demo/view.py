"""The live terminal view. It knows only what a subscriber is told."""

from collections.abc import Callable
from datetime import datetime, timedelta

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from thermotor.domain.diagnosis import HEALTHY, UNKNOWN
from thermotor.domain.events import EventKind
from thermotor.domain.messages import (
    AlarmsMessage,
    DiagnosisMessage,
    EventMessage,
    ForecastMessage,
    StatusMessage,
    TemperaturesMessage,
)

_BAR_CHARACTERS = 30
_LIKELIEST_SHOWN = 4
_DAY = timedelta(days=1)


class View:
    """Turns one motor's MQTT messages into a line for each piece of news, and a panel of the present."""

    def __init__(self, simulated_clock: Callable[[], float] | None) -> None:
        self._simulated_clock = simulated_clock
        self._diagnosis: DiagnosisMessage | None = None
        self._alarms: AlarmsMessage | None = None
        self._status: StatusMessage | None = None
        self._temperatures: TemperaturesMessage | None = None
        self._has_cleared = self._has_told_forecast = False

    @property
    def is_over(self) -> bool:
        """Whether an alarm has come and gone."""
        return self._has_cleared and not (self._alarms and self._alarms.alarms)

    def take(self, topic: str, payload: bytes) -> Text | None:
        """`topic` is the last level. Returns a line if the message is news."""
        match topic:
            case "diagnosis":
                before, diagnosis = self._diagnosis, DiagnosisMessage.model_validate_json(payload)
                self._diagnosis = diagnosis
                if before is None or before.title != diagnosis.title:
                    detail = diagnosis.title if diagnosis.confidence is None else f"{diagnosis.confidence:.0%}"
                    return self._line(f"{diagnosis.condition} ({detail})")
            case "alarms":
                self._alarms = AlarmsMessage.model_validate_json(payload)
                forecast = next((alarm.forecast for alarm in self._alarms.alarms if alarm.forecast), None)
                if forecast and not self._has_told_forecast:
                    self._has_told_forecast = True
                    return self._line(f"forecast: {_forecast_words(forecast, self._alarms.time)}", "bold yellow")
            case "status":
                self._status = StatusMessage.model_validate_json(payload)
            case "temperatures":
                self._temperatures = TemperaturesMessage.model_validate_json(payload)
            case "events":
                event = EventMessage.model_validate_json(payload)
                words = f"{event.alarm} alarm {event.event}: {event.condition}"
                if event.event is not EventKind.CLEARED:
                    return self._line(words + ("" if event.excess is None else f", {event.excess:+.1f} K"), "bold red")
                self._has_cleared, self._has_told_forecast = True, False
                return self._line(words, "green")
        return None

    def panel(self) -> RenderableType:
        diagnosis, alarms, status, temperatures = self._diagnosis, self._alarms, self._status, self._temperatures
        if not (diagnosis and alarms and status and temperatures):
            return Text("Waiting for the daemon…", "dim")
        style = {HEALTHY: "green", UNKNOWN: "dim"}.get(diagnosis.condition, "yellow")
        if self._simulated_clock:
            title = f"motor1, SIMULATION, {self._now()}"
            body = [_bars([("learned", status.learning_progress_ratio)]), _parts(temperatures)]
        else:
            title = "motor1"
            body = [_bars(sorted(diagnosis.probabilities.items(), key=lambda item: -item[1])[:_LIKELIEST_SHOWN])]
        standing = [
            Text(f"ALARM, {alarm.severity}: {alarm.message}\n{alarm.action}", "bold red") for alarm in alarms.alarms
        ]
        return Panel(
            Group(Text(diagnosis.title, f"bold {style}"), *body, *(standing or [Text("No alarm", "dim")])), title=title
        )

    def _line(self, words: str, style: str = "") -> Text:
        return Text(f"{self._now()}  {words}", style)

    def _now(self) -> str:
        if not self._simulated_clock:
            return f"{datetime.now().astimezone():%X}"
        days, minutes = divmod(int(self._simulated_clock() // 60), 1440)
        return f"day {days + 1} {minutes // 60:02}:{minutes % 60:02}"


def _bars(shares: list[tuple[str, float]]) -> Table:
    bars = Table.grid(padding=(0, 2))
    for name, share in shares:
        bars.add_row(name.ljust(14), ("█" * round(share * _BAR_CHARACTERS)).ljust(_BAR_CHARACTERS), f"{share:4.0%}")
    return bars


def _parts(temperatures: TemperaturesMessage) -> Table:
    table = Table("part", "measured", "expected", "excess", box=None, pad_edge=False, header_style="dim")
    for name, part in temperatures.parts.items():
        table.add_row(name, f"{part.measured:5.1f} °C", f"{part.expected:5.1f} °C", f"{part.excess:+z4.1f} K")
    return table


def _forecast_words(forecast: ForecastMessage, now: datetime) -> str:
    soonest, latest = (max((time - now) / _DAY, 0) for time in (forecast.critical_earliest, forecast.critical_latest))
    return f"{forecast.kelvin_per_day:+.1f} K a day, critical in {soonest:.0f} to {latest:.0f} days"
