"""`commission`."""

import time
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thermotor.cli.options import (
    DEFAULT_CONFIG,
    YEAR_MINUTES,
    ConfigOption,
    IntervalOption,
    MotorOption,
    refuse_nan,
)
from thermotor.cli.terminal import Problems, complain, console, progress_bar, say
from thermotor.domain.errors import CameraError

if TYPE_CHECKING:
    from thermotor.config.root import Config
    from thermotor.monitoring.commissioning import Commissioning
    from thermotor.pipeline.analysis import Analyser


def commission(
    recording: Annotated[Path | None, typer.Argument(help="A folder or a video. Without it, the live camera.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    motor: MotorOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="Forget the loads learned before.")] = False,
    minutes: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=YEAR_MINUTES,
            callback=refuse_nan,
            metavar="N",
            help="Watch for this long, and learn each load. Default: until one is learned.",
        ),
    ] = None,
    interval_seconds: IntervalOption = None,
) -> None:
    """Learn how the motor looks when it is healthy. Each run adds its loads."""
    from thermotor.cameras.recordings import recording_of
    from thermotor.cli.live import install_baseline
    from thermotor.config.load import load_config
    from thermotor.monitoring.commissioning import Commissioning
    from thermotor.pipeline.analysis import Analyser, load_model
    from thermotor.pipeline.replay import observe_recording
    from thermotor.store.baselines import read_baseline

    settings, problems, learner = load_config(config), Problems(), Commissioning()
    motor = settings.motor_named(motor)
    analyser, path = Analyser(settings, motor, load_model(settings, motor)), settings.baseline_path(motor)
    if not replace:
        read_baseline(path)  # a damaged one is refused now, and not after hours
    if recording:
        source = recording_of(recording, analyser.settings.camera, interval_seconds)
        for seconds, observation in progress_bar(
            observe_recording(source, analyser, problems.report), source.length, "Learning"
        ):
            learner.observe(observation, seconds)
        if not (learner.loads or source.start or interval_seconds) and recording.is_dir():
            taken = f"The pictures' names hold no times, so they count as {source.interval_seconds:g} s apart."
            complain(f"{taken} Give their real spacing with --interval-seconds.", "note")
    else:
        _watch_live(settings, motor, analyser, learner, minutes)
    baseline = learner.baseline(None if replace else read_baseline(path))
    install_baseline(settings, motor, baseline)
    say(f"{motor} is commissioned. {baseline.summary}")
    if doubt := learner.doubt(analyser.knowledge.conditions):
        complain(doubt, "note")
    say(f"The baseline is {path}. Run this again at each other load that the motor works at.")
    problems.exit_if_any()


def _watch_live(
    config: "Config", motor: str, analyser: "Analyser", learner: "Commissioning", minutes: float | None
) -> None:
    from thermotor.cli.live import live_frames
    from thermotor.monitoring.commissioning import WAIT_FOR_STEADY_SECONDS

    deadline = time.monotonic() + (WAIT_FOR_STEADY_SECONDS if minutes is None else 60 * minutes)
    with (
        suppress(KeyboardInterrupt),
        console(stderr=True).status("Waiting for a frame") as status,
        closing(live_frames(config, motor, fps=1)) as frames,
    ):
        try:
            for frame in takewhile(lambda _: time.monotonic() < deadline, frames):
                learner.observe(analyser.analyse(frame), time.monotonic())
                status.update(learner.progress)
                if learner.is_hopeless or (learner.loads and minutes is None):
                    break
        except CameraError as error:
            if not learner.loads:
                raise
            complain(f"{error}. What was learned until then is kept.", "note")
