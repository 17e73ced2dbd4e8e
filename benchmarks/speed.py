"""from a BGR array to probabilities on one core, against OpenCV's SURF pipeline"""

from collections import Counter
from operator import eq
from statistics import median
from time import perf_counter

from benchmarks.inputs import Inputs
from benchmarks.machine import one_core
from benchmarks.peer import start_peer
from thermotor import Model

PASSES = 3
# Short turns make both sides meet the same background load.
FRAMES_PER_TURN = 41


def run(inputs: Inputs) -> None:
    pictures, model = inputs.pictures, Model.load()
    with one_core(), start_peer(inputs.peer_python, pictures) as ask:
        version = ask("version")
        ask("train", inputs.conditions)
        _one_pass(model, ask, pictures[:FRAMES_PER_TURN])  # compiles the kernels and fills the palette's table
        passes = [_one_pass(model, ask, pictures) for _ in range(PASSES)]

    def milliseconds(name: str) -> list[float]:
        return [1000 * seconds[name] / len(pictures) for seconds, _ in passes]

    print(f"  {len(pictures)} frames, median of {PASSES} passes (least to most), OpenCV {version}")
    for name in ("peer", "peer, SURF only", "thermotor"):
        times = milliseconds(name)
        print(f"  {name:<16}{median(times):7.3f} ms a frame ({min(times):.3f} to {max(times):.3f})")
    whole, surf_only, ours = (median(milliseconds(name)) for name in ("peer", "peer, SURF only", "thermotor"))
    print(f"  thermotor is {whole / ours:.1f}x the peer, and {surf_only / ours:.1f}x its SURF alone")
    # An `unknown` can return early, so this shows that the time is that of whole diagnoses.
    for name, verdicts in passes[-1][1].items():
        right = sum(map(eq, verdicts, inputs.conditions))
        print(f"  {name} named {right} of {len(pictures)} frames rightly (it was trained on them)")


def _one_pass(model, ask, pictures) -> tuple[Counter, dict[str, list[str]]]:
    seconds, verdicts = Counter(), {"peer": [], "thermotor": []}
    for start in range(0, len(pictures), FRAMES_PER_TURN):
        whole, surf_only, conditions = ask("diagnose", start, start + FRAMES_PER_TURN)
        began = perf_counter()
        diagnoses = [model.diagnose(picture) for picture in pictures[start : start + FRAMES_PER_TURN]]
        seconds.update({"thermotor": perf_counter() - began, "peer": whole, "peer, SURF only": surf_only})
        verdicts["peer"] += conditions
        verdicts["thermotor"] += [diagnosis.condition for diagnosis in diagnoses]
    return seconds, verdicts
