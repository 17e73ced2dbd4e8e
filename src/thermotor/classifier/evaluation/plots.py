"""The report's figures, each as the bytes of a PNG."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from thermotor.classifier.evaluation.metrics import POLYGON_PARTS, Verdicts
from thermotor.classifier.evaluation.summary import Summary
from thermotor.domain.diagnosis import UNKNOWN

_INK, _WRONG, _GUIDE = "#1f5f8b", "#c0392b", "#b8bec4"
_SPOKES = ("Accuracy", "Sensitivity", "Specificity", "AUC", "Jaccard", "F")
# Names are users' text, and a pair of dollar signs in one is no formula.
_styled = rc_context({"text.parse_math": False, "font.size": 8, "axes.spines.top": False, "axes.spines.right": False})


def _numbered(conditions: Sequence[str]) -> list[str]:
    """The page repeats the numbers beside the names, for scripts that matplotlib's font lacks."""
    return [f"{name[:24]}  {number}" for number, name in enumerate(conditions, start=1)]


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # missing glyphs
        figure.savefig(file, format="png", dpi=130)
    return file.getvalue()


@_styled
def confusion_matrix(verdicts: Verdicts, conditions: Sequence[str]) -> bytes:
    counts, size = verdicts.confusion, len(conditions)
    side_inches = max(3.4, 0.24 * size)
    figure = Figure((side_inches + 1.2, side_inches), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts / counts.sum(axis=1, keepdims=True), cmap="Blues", vmin=0, vmax=1.15)
    for row, column in zip(*np.nonzero(counts), strict=True):
        is_dark = counts[row, column] > counts[row].sum() / 2
        colour = "white" if is_dark else "black" if row == column else _WRONG
        axes.text(float(column), float(row), counts[row, column], ha="center", va="center", color=colour, size=7)
    axes.set_xticks(range(size + 1), [*map(str, range(1, size + 1)), "?"])
    axes.set_yticks(range(size), _numbered(conditions))
    axes.set_xlabel(f"Verdict (? is {UNKNOWN})")
    return _png(figure)


@_styled
def each_sample(verdicts: Verdicts, conditions: Sequence[str]) -> bytes:
    figure = Figure((4.6, max(3.4, 0.16 * len(conditions))), layout="constrained")
    axes = figure.subplots()
    order, wrong = np.argsort(verdicts.samples, kind="stable"), verdicts.truth != verdicts.predicted
    axes.plot(verdicts.samples[order] + 1, verdicts.truth[order], ".", color=_INK, markersize=3, label="Truth")
    axes.plot(verdicts.samples[wrong] + 1, verdicts.predicted[wrong], "x", color=_WRONG, label="Wrong verdict")
    axes.set_yticks(range(len(conditions) + 1), [*_numbered(conditions), UNKNOWN])
    axes.set(xlabel="Picture, in order of recording", ylim=(len(conditions) + 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return _png(figure)


@_styled
def hexagon(polygon: dict[str, float]) -> bytes:
    figure = Figure((3.4, 3.4), layout="constrained")
    axes = figure.subplots()
    angles = np.pi / 2 - np.arange(6) * np.pi / 3
    corners = np.array([np.cos(angles), np.sin(angles)])
    values = np.array([polygon[part] for part in POLYGON_PARTS])
    for ring in (0.5, 1):
        axes.fill(*corners * ring, fill=False, edgecolor=_GUIDE)
    axes.fill(*corners * values, color=_INK, alpha=0.3)
    for (x, y), name, value in zip(corners.T * 1.25, _SPOKES, values, strict=True):
        axes.text(x, y, f"{name}\n{value:.3f}", ha="center", va="center")
    axes.text(0, 0, f"{polygon['area']:.3f}", ha="center", va="center", size=14)
    axes.set(xlim=(-1.45, 1.45), ylim=(-1.45, 1.45), aspect="equal")
    axes.set_axis_off()
    return _png(figure)


@_styled
def reliability(bins: list[Summary]) -> bytes:
    figure = Figure((3.8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=_GUIDE)
    for each in bins:
        point = (each["confidence"], each["accuracy"])
        axes.plot(*point, "o", color=_INK)
        axes.annotate(each["count"], point, xytext=(0, 6), textcoords="offset points", ha="center")
    axes.set(xlabel="Confidence", ylabel="Share that was right", xlim=(0, 1.06), ylim=(-0.03, 1.1))
    return _png(figure)
