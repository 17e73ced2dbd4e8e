"""`record`, `commission` and `replay`: the commands that fit thermotor to a site's motor."""

import time
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thermotor.cli.service import DEFAULT_CONFIG, ConfigOption, MotorOption
from thermotor.cli.terminal import JsonFlag, Problems, complain, console, progress_bar, say, say_json
from thermotor.errors import CameraError, CommissioningError

if TYPE_CHECKING:
    from thermotor.cameras.recordings import Recording
    from thermotor.config.root import Config
    from thermotor.monitoring.commissioning import Commissioning
    from thermotor.observation import Observation
    from thermotor.runtime.analysis import Analyser

_YEAR_MINUTES = 366 * 1440


def _finite(value: float | None) -> float | None:
    if value != value:
        raise typer.BadParameter("not a number")
    return value


IntervalOption = Annotated[
    float | None,
    typer.Option(
        min=1e-4,
        max=86400,
        callback=_finite,
        metavar="N",
        help="Time between frames. Default: the recording's own.",
    ),
]


def record(
    label: Annotated[str, typer.Option(metavar="NAME", help="The motor's condition, such as healthy.")],
    config: ConfigOption = DEFAULT_CONFIG,
    motor: MotorOption = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Frames go in DIR/NAME.")] = Path(
        "recordings"
    ),
    minutes: Annotated[float, typer.Option(min=0, max=_YEAR_MINUTES, callback=_finite, metavar="N")] = 20,
    interval_seconds: Annotated[float, typer.Option(min=0.02, max=86400, callback=_finite, metavar="N")] = 5,
) -> None:
    """Save lossless frames with their times, for `train`, `commission` and `replay`."""
    from thermotor.cameras.recordings import label_folder, save_frame
    from thermotor.config.load import load_config
    from thermotor.messages import utc_now
    from thermotor.runtime.live import live_frames

    settings, saved = load_config(config), 0
    motor, folder = settings.motor_named(motor), label_folder(output, label)
    wanted = max(round(60 * minutes / interval_seconds), 1)
    deadline = time.monotonic() + 60 * minutes
    try:
        with (
            suppress(KeyboardInterrupt),
            closing(live_frames(settings, motor, 1 / interval_seconds)) as frames,
        ):
            for frame in progress_bar(frames, wanted, f"Recording {motor}"):
                save_frame(folder, frame, utc_now())
                saved += 1
                if saved >= wanted or time.monotonic() > deadline:
                    break
    finally:
        say(f"Saved {saved} frames in {folder}.")


def commission(
    recording: Annotated[Path | None, typer.Argument(help="A folder or a video. Without it, the live camera.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    motor: MotorOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="Forget the loads learned before.")] = False,
    minutes: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=_YEAR_MINUTES,
            callback=_finite,
            metavar="N",
            help="Watch for this long, and learn each load. Default: until one is learned.",
        ),
    ] = None,
    interval_seconds: IntervalOption = None,
) -> None:
    """Learn how the motor looks when it is healthy. Each run adds its loads."""
    from thermotor.config.load import load_config
    from thermotor.monitoring.commissioning import Commissioning
    from thermotor.runtime.analysis import Analyser, load_model
    from thermotor.runtime.live import install_baseline
    from thermotor.runtime.replay import observe_recording
    from thermotor.store.baselines import baseline_path, read_baseline

    settings, problems, learner = load_config(config), Problems(), Commissioning()
    motor = settings.motor_named(motor)
    analyser, path = (
        Analyser(settings, motor, load_model(settings, motor)),
        baseline_path(settings.state_dir, motor),
    )
    earlier = None if replace else read_baseline(path)
    if recording:
        source = _open(recording, settings, motor, interval_seconds)
        for seconds, observation in progress_bar(
            observe_recording(source, analyser, problems.report), source.length, "Learning"
        ):
            learner.observe(observation, seconds)
    else:
        _watch_live(settings, motor, analyser, learner, minutes)
    baseline = learner.baseline(earlier)
    install_baseline(settings, motor, baseline)
    say(f"{motor} is commissioned. {baseline.summary}")
    if doubt := learner.doubt(analyser.knowledge.conditions):
        complain(doubt, "note")
    say(f"The baseline is {path}. Run this again at each other load that the motor works at.")
    problems.exit_if_any()


def _watch_live(
    config: "Config", motor: str, analyser: "Analyser", learner: "Commissioning", minutes: float | None
) -> None:
    from thermotor.monitoring.commissioning import WAIT_FOR_STEADY_SECONDS
    from thermotor.runtime.live import live_frames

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


def replay(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A folder of pictures, or a video.")],
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Default: default settings.")
    ] = None,
    motor: MotorOption = None,
    interval_seconds: IntervalOption = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the motor's own, if it has one.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a recording through the whole alarm chain, at full speed. Nothing is published."""
    from thermotor.config.load import load_config
    from thermotor.config.root import Config
    from thermotor.messages import EventMessage, utc_now
    from thermotor.runtime import replay as chain
    from thermotor.runtime.analysis import Analyser, load_model
    from thermotor.store.baselines import baseline_path, read_baseline

    default = {"motors": {"motor": {"camera": {"type": "files", "path": path, "fps": 1}}}}
    settings, problems = load_config(config) if config else Config.model_validate(default), Problems()
    motor = settings.motor_named(motor)
    analyser = Analyser(settings, motor, load_model(settings, motor))
    recording = _open(path, settings, motor, interval_seconds)
    stall_seconds = max(analyser.settings.stall_seconds, 2.5 * recording.interval_seconds)
    monitor = analyser.new_monitor(0, stall_seconds)
    if (baseline or config) and (learned := read_baseline(baseline or baseline_path(settings.state_dir, motor))):
        monitor.adopt(learned)
    elif baseline:
        raise CommissioningError(f"{baseline}: no such file")

    observations: Iterable[tuple[float, Observation]] = chain.observe_recording(recording, analyser, problems.report)
    if not as_json:
        observations = progress_bar(observations, recording.length, "Replaying")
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
        say(f"{played}. Events: {seq}. Standing at the end: {standing}.")
    problems.exit_if_any()


def _open(path: Path, config: "Config", motor: str, interval_seconds: float | None) -> "Recording":
    from thermotor.cameras.decoding import Decoder
    from thermotor.cameras.recordings import open_recording

    camera = config.motors[motor].camera
    return open_recording(path, Decoder(camera), interval_seconds, getattr(camera, "fps", None))
