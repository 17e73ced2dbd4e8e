"""`replay`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thermotor.cli.options import IntervalOption, JsonFlag, MotorOption
from thermotor.cli.terminal import Problems, progress_bar, say, say_json
from thermotor.domain.errors import CommissioningError

if TYPE_CHECKING:
    from thermotor.domain.observation import Observation


def replay(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A folder of pictures, or a video.")],
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Default: none, and not the service's.")
    ] = None,
    motor: MotorOption = None,
    interval_seconds: IntervalOption = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the motor's own, if it has one.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a recording through the whole alarm chain, at full speed. Nothing is published."""
    from thermotor.cameras.recordings import recording_of
    from thermotor.config.base import STALL_FRAMES
    from thermotor.config.load import load_config
    from thermotor.config.root import Config
    from thermotor.domain.messages import EventMessage, utc_now
    from thermotor.pipeline import replay as chain
    from thermotor.pipeline.analysis import Analyser, load_model
    from thermotor.store.baselines import read_baseline

    default = {"motors": {"motor": {"camera": {"type": "files", "path": path, "fps": 1}}}}
    settings, problems = load_config(config) if config else Config.model_validate(default), Problems()
    motor = settings.motor_named(motor)
    analyser = Analyser(settings, motor, load_model(settings, motor))
    recording = recording_of(path, analyser.settings.camera, interval_seconds)
    stall_seconds = max(analyser.settings.stall_seconds, STALL_FRAMES * recording.interval_seconds)
    monitor = analyser.new_monitor(0, stall_seconds)
    if (baseline or config) and (learned := read_baseline(baseline or settings.baseline_path(motor))):
        monitor.adopt(learned)
    elif baseline:
        raise CommissioningError(f"{baseline}: no such file")

    observations: Iterable[tuple[float, Observation]] = chain.observe_recording(recording, analyser, problems.report)
    verdicts: Counter[str] = Counter()
    if not as_json:
        observations = progress_bar(_counting(observations, verdicts), recording.length, "Replaying")
    start, seq = recording.start or utc_now(), 0
    for seq, (seconds, event) in enumerate(chain.replay(observations, monitor, stall_seconds), start=1):
        if as_json:
            message = EventMessage.of(event, settings.node, motor, seq, start + timedelta(seconds=seconds))
            say_json({"elapsed_seconds": round(seconds, 3), **message.model_dump(mode="json")})
        else:
            clock, finding = timedelta(seconds=round(seconds)), event.finding
            say(f"{clock}  {event.alarm} {event.kind} ({finding.severity}): {finding.message}")
    if not as_json:
        standing = ", ".join(name for name, status in monitor.alarms.items() if status.state.stands) or "none"
        played = f"{recording.length} frames, {recording.interval_seconds:g} s apart"
        baseline_words = "a baseline" if monitor.departure.baseline else "no baseline"
        say(f"Judged with {settings.model_of(motor)}, {baseline_words} and {len(analyser.settings.rules)} rules.")
        say(f"The model saw: {', '.join(f'{count} {name}' for name, count in verdicts.most_common()) or 'nothing'}.")
        say(f"{played}. Events: {seq}. Standing at the end: {standing}.")
    problems.exit_if_any()


def _counting(
    observations: Iterable[tuple[float, "Observation"]], verdicts: Counter[str]
) -> Iterator[tuple[float, "Observation"]]:
    for seconds, observation in observations:
        diagnosis = observation.diagnosis
        verdicts[diagnosis.condition + (f" ({diagnosis.reason})" if diagnosis.reason else "")] += 1
        yield seconds, observation
