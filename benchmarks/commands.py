"""Whole commands on the public data set, from start to exit, on all cores."""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.programs import THERMOTOR


def timed(label, *arguments, repeats=1):
    best_seconds = float("inf")
    for _ in range(repeats):
        started = time.monotonic()
        process = subprocess.Popen([THERMOTOR, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        best_seconds = min(best_seconds, time.monotonic() - started)
        assert status == 0, f"{label} failed"
    print(f"{label:44} {best_seconds:6.2f} s {usage.ru_maxrss * 1024 / 1e6:6.0f} MB", flush=True)


def multiplied(images, folder, times):
    for path in images.glob("*/*"):
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        for copy in range(times):
            (folder / path.parent.name / f"{path.stem}-{copy}{path.suffix}").symlink_to(path)
    return folder


def run(inputs):
    images = inputs.data.resolve() / "motor"
    timed("--help", "--help", repeats=5)
    timed("classify, one picture", "classify", images / "Fan/f070.bmp", repeats=3)
    with TemporaryDirectory() as scratch:
        for size, folder in (
            ("369 pictures", images),
            ("3,690 pictures", multiplied(images, Path(scratch, "set"), 10)),
        ):
            timed(f"classify, {size}", "classify", folder)
            timed(f"replay, {size}", "replay", folder)
            timed(f"train, {size}", "train", folder, "--output", Path(scratch, "model.npz"))
            timed(f"evaluate, {size}", "evaluate", folder)
    timed("evaluate --paper", "evaluate", images, "--paper")
