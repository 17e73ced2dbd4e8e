"""Commissioning from a running motor's frames."""

from collections.abc import Callable, Iterable

from thermotor.baseline.commissioning import LIVE_SECONDS, WAIT_FOR_WARMTH_SECONDS
from thermotor.daemon.analysed_frame import AnalysedFrame
from thermotor.daemon.motor import RunningMotor
from thermotor.pipeline.commissioning import CommissioningRun
from thermotor.pipeline.replay import Sample

_LOOK_EVERY_SECONDS = 0.2


def commission(
    motor: RunningMotor,
    watch: Callable[[float, float], Iterable[tuple[float, AnalysedFrame]]],
    report: Callable[[float, str], None],
    is_cancelled: Callable[[], bool],
    *,
    replace: bool,
) -> str | None:
    """Returns what was learned, in words, or None if it was cancelled.

    `watch` takes an interval and a total in seconds, and gives times and frames. `report` takes the progress.
    """
    run = CommissioningRun.live(motor.analyser, None if replace else motor.baseline.current(), None)
    frames = watch(_LOOK_EVERY_SECONDS, WAIT_FOR_WARMTH_SECONDS + LIVE_SECONDS)
    run.learn((Sample(seconds, each.measurement, each.plant) for seconds, each in frames), report)
    if is_cancelled():
        return None
    motor.install_baseline(run.baseline())
    return f"{run.summary} {run.doubt or ''}".strip()
