"""Prometheus metrics, built afresh for each scrape, so that a reading vanishes when its camera stops."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from thermotor.domain.events import AlarmState
from thermotor.domain.health import Health, ThermalState
from thermotor.domain.messages import MotorState
from thermotor.system.parallel import giving_way

_LATENCY_BOUNDS_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 1.0)


class LatencyHistogram:
    """Not thread-safe: its owner holds a lock."""

    def __init__(self) -> None:
        self._counts = [0] * (len(_LATENCY_BOUNDS_SECONDS) + 1)
        self.sum_seconds = 0.0

    def add(self, seconds: float) -> None:
        self._counts[bisect_left(_LATENCY_BOUNDS_SECONDS, seconds)] += 1
        self.sum_seconds += seconds

    def buckets(self) -> list[tuple[str, float]]:
        return list(zip([*map(str, _LATENCY_BOUNDS_SECONDS), "+Inf"], accumulate(self._counts), strict=True))


@dataclass(frozen=True, slots=True)
class MotorReadings:
    state: MotorState
    #: Every alarm that this motor can raise.
    alarm_names: Iterable[str]
    frames_failed: int
    frame_unix_seconds: float | None
    latency_buckets: list[tuple[str, float]]
    latency_sum_seconds: float


@dataclass(frozen=True, slots=True)
class NodeReadings:
    node: str
    motors: Mapping[str, MotorReadings]
    #: None when no broker is configured.
    mqtt_connected: bool | None
    outbox_events: int
    storage_ok: bool


def make_registry(read: Callable[[], NodeReadings]) -> CollectorRegistry:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_NodeCollector(read))
    ProcessCollector(registry=registry)
    return registry


class _NodeCollector(Collector):
    def __init__(self, read: Callable[[], NodeReadings]) -> None:
        self._read = read
        self._version = version("thermotor")

    def collect(self) -> Iterator[Metric]:
        readings = self._read()
        info = GaugeMetricFamily("thermotor_build_info", "The daemon's name and version.", labels=["node", "version"])
        info.add_metric([readings.node, self._version], 1)
        yield info
        if readings.mqtt_connected is not None:
            yield GaugeMetricFamily(
                "thermotor_mqtt_connected", "1 while the broker is connected.", readings.mqtt_connected
            )
        yield GaugeMetricFamily("thermotor_outbox_events", "Events that wait for the broker.", readings.outbox_events)
        yield GaugeMetricFamily("thermotor_storage_ok", "1 while the state folder works.", readings.storage_ok)
        yield from giving_way(_motor_metrics(readings.motors))


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"thermotor_{name}", meaning, labels=["motor", *labels])


def _counter(name: str, meaning: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"thermotor_{name}", meaning, labels=["motor"])


def _motor_metrics(motors: Mapping[str, MotorReadings]) -> list[Metric]:
    analysed = _counter("frames_analysed", "Frames that were analysed.")
    dropped = _counter("frames_dropped", "Frames that were lost, or overtaken by a newer one.")
    failed = _counter("frames_failed", "Frames whose analysis failed.")
    last_frame = _gauge("last_frame_timestamp_seconds", "When the last frame was analysed.")
    camera_up = _gauge("camera_up", "1 while frames arrive.")
    probability = _gauge("condition_probability_ratio", "The smoothed chance of a condition.", "condition")
    active = _gauge("alarm_active", "1 while the alarm stands.", "alarm")
    info = _gauge("alarm_info", "A standing alarm that is not shelved.", "alarm", "severity", "condition", "action")
    unacknowledged = _gauge("alarm_unacknowledged", "1 while the alarm waits to be acknowledged.", "alarm")
    shelved = _gauge("alarm_shelved", "1 while the alarm is shelved.", "alarm")
    diagnosis = _gauge(
        "diagnosis_info", "The present condition, and the reason if it is unknown.", "condition", "reason"
    )
    thermal = _gauge("thermal_state", "1 for the motor's present thermal state.", "state")
    health = _gauge("monitor_health", "1 for the monitor's present NE 107 status.", "status")
    control_up = _gauge("camera_control_up", "1 while the camera's serial control link works.")
    sensor = _gauge("camera_sensor_temperature_celsius", "The temperature of the camera's own sensor.")
    celsius = _gauge("region_temperature_celsius", "A region's temperature.", "region", "statistic")
    latency = HistogramMetricFamily(
        "thermotor_frame_latency_seconds",
        "Time from a frame's arrival to the decision on it.",
        labels=["motor"],
    )
    for motor, readings in giving_way(motors.items()):
        state = readings.state
        analysed.add_metric([motor], state.status.frames_analysed)
        dropped.add_metric([motor], state.status.frames_dropped)
        failed.add_metric([motor], readings.frames_failed)
        if readings.frame_unix_seconds:
            last_frame.add_metric([motor], readings.frame_unix_seconds)
        camera_up.add_metric([motor], state.status.camera_up)
        if control := state.status.control:
            control_up.add_metric([motor], control.connected)
            if control.sensor_celsius is not None:
                sensor.add_metric([motor], control.sensor_celsius)
        latency.add_metric([motor], readings.latency_buckets, readings.latency_sum_seconds)
        for condition, chance in state.diagnosis.probabilities.items():
            probability.add_metric([motor, condition], chance)
        diagnosis.add_metric([motor, state.diagnosis.condition, state.diagnosis.reason or ""], 1)
        for thermal_state in ThermalState:
            thermal.add_metric([motor, thermal_state], thermal_state is state.diagnosis.thermal_state)
        for status in Health:
            health.add_metric([motor, status], status is state.status.health)
        states = {each.alarm: each.state for each in state.alarms.alarms + state.alarms.cleared_unacknowledged}
        for alarm in readings.alarm_names:
            alarm_state = states.get(alarm, AlarmState.NORMAL)
            active.add_metric([motor, alarm], alarm_state.stands)
            unacknowledged.add_metric([motor, alarm], alarm_state not in (AlarmState.NORMAL, AlarmState.ACKNOWLEDGED))
            shelved.add_metric([motor, alarm], alarm in state.alarms.shelved_until)
        for each in state.alarms.alarms:
            if each.alarm not in state.alarms.shelved_until:
                info.add_metric([motor, each.alarm, each.severity, each.condition, each.action], 1)
        if state.temperatures.unit == "celsius":
            for region, reading in state.temperatures.regions.items():
                for statistic in ("max", "mean", "min"):
                    celsius.add_metric([motor, region, statistic], getattr(reading, statistic))
    return [
        analysed,
        dropped,
        failed,
        last_frame,
        camera_up,
        probability,
        diagnosis,
        thermal,
        health,
        active,
        info,
        unacknowledged,
        shelved,
        control_up,
        sensor,
        celsius,
        latency,
    ]
