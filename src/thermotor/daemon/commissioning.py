"""Learning a baseline from a running motor's frames."""

from collections.abc import Callable, Iterable

from thermotor.daemon.assessor import AnalysedFrame
from thermotor.daemon.motor import RunningMotor
from thermotor.monitoring.commissioning import WAIT_FOR_STEADY_SECONDS, Commissioning
from thermotor.store.baselines import read_baseline

_LOOK_EVERY_SECONDS = 0.2


def commission(
    motor: RunningMotor,
    watch: Callable[[float, float], Iterable[tuple[float, AnalysedFrame]]],
    report: Callable[[float, str], None],
    *,
    replace: bool,
) -> str:
    """Returns what was learned, in words.

    `watch` takes an interval and a total in seconds, and gives times and frames. `report` takes the progress.
    """
    learner = Commissioning()
    if not replace:
        read_baseline(motor.baseline_path)  # a damaged one is refused now, and not after hours
    for seconds, analysed in watch(_LOOK_EVERY_SECONDS, WAIT_FOR_STEADY_SECONDS):
        learner.observe(analysed.observation, seconds)
        report(learner.progress_ratio, learner.progress)
        if learner.loads or learner.is_hopeless:
            break
    baseline = learner.baseline(None if replace else read_baseline(motor.baseline_path))
    motor.install_baseline(baseline.model_dump_json().encode())
    doubt = learner.doubt(motor.snapshot.assessment.conditions)
    return f"{baseline.summary} {doubt or ''}".strip()
