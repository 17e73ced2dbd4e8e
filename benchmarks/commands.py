"""Whole commands on the public data set, from start to exit, on all cores."""

import re
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.programs import THERMOTOR, playlist


def timed(label, *arguments, repeats=1):
    best_seconds, peak_kilobytes = float("inf"), 0
    for _ in range(repeats):
        started = time.monotonic()
        process = subprocess.Popen([THERMOTOR, *map(str, arguments)], stdout=subprocess.DEVNULL)
        while process.poll() is None:  # getrusage would count the memory of this process, which forked it
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kilobytes = int(peak[1]) if peak else peak_kilobytes
            time.sleep(0.01)
        best_seconds = min(best_seconds, time.monotonic() - started)
        assert process.returncode == 0, f"{label} failed"
    print(f"{label:44} {best_seconds:6.2f} s {peak_kilobytes * 1024 / 1e6:6.0f} MB", flush=True)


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
        config = Path(scratch, "config.toml")
        config.write_text('state_dir = "state"\n[motors.m.camera]\ntype = "simulated"')
        for count in (250, 2500):
            healthy = playlist(Path(scratch, str(count)), (images / "Noload", count))
            timed(f"commission, {count:,} pictures", "commission", healthy, "--interval-seconds", 5, "-c", config)
    timed("evaluate --paper", "evaluate", images, "--paper")
