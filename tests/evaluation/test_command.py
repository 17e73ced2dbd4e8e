import json
import re
from itertools import product

import cv2
import numpy as np
import pytest

from thermotor import Model
from thermotor.imaging.palette import named_palette
from thermotor.simulation.standard import SimulatedMotor

RIVALS = ["knn", "sof", "ert", "dt", "svm", "lssvm", "rf", "drb"]


@pytest.fixture(scope="module")
def blocked(thermotor, motor_images):
    return json.loads(thermotor("evaluate", motor_images, "--degraded", "--json").stdout)


def test_accuracy_on_the_blocked_split(blocked):
    product = blocked["methods"]["thermotor"]
    assert (blocked["split"], blocked["pictures"], len(blocked["conditions"])) == ("blocked", 369, 11)
    assert product["accuracy"]["mean"] >= 0.997
    assert product["calibration_error"] < 0.02
    assert (
        0.5 < blocked["controls"]["position"]["accuracy"]["mean"] < blocked["controls"]["thumbnail"]["accuracy"]["mean"]
    )


def test_accuracy_on_each_kind_of_degradation(blocked):
    assert len(blocked["degraded"]) > 20
    assert {kind: each for kind, each in blocked["degraded"].items() if each["accuracy"] < 0.98} == {}


def test_the_papers_experiment(thermotor, motor_images):
    summary = json.loads(thermotor("evaluate", motor_images, "--paper", "--json").stdout)
    assert (summary["pictures"], summary["runs"], list(summary["methods"])) == (
        311,
        10,
        [*RIVALS, "thermotor"],
    )
    assert summary["methods"]["thermotor"]["accuracy"]["min"] == 1
    assert summary["methods"]["knn"]["paper"]["mean"] == 0.9466
    assert min(summary["methods"][name]["accuracy"]["mean"] for name in RIVALS) > 0.8


def test_labels_that_mean_nothing_score_as_chance_and_names_stay_text(thermotor, tmp_path):
    """Anything learned from a test picture would lift this above chance."""
    motor = SimulatedMotor((160, 120), condition="healthy")
    for name in ("<script>$a_$", "[bold]健康"):
        (tmp_path / "set" / name).mkdir(parents=True)
        for number in range(20):
            cv2.imwrite(tmp_path / "set" / name / f"{number}.tiff", motor.picture())
    report = tmp_path / "report.html"
    output = thermotor("evaluate", tmp_path / "set", "--paper", "--split", "blocked", "--report", report).stdout

    assert float(re.search(r"thermotor +\S+ +\S+ +(\S+)", output)[1]) < 0.75
    assert "[bold]健康" in output
    page = report.read_text()
    assert "<script" not in page
    assert "&lt;script&gt;$a_$" in page
    assert "taken for" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


@pytest.mark.parametrize("name", ["bundled:surf", "bundled:sift"])
def test_other_scenes_are_unknown_as_saved_and_redrawn_at_any_heat(data_folder, name):
    model, dali = Model.load(name), named_palette("dali")
    paths = sorted(data_folder("other-scenes").iterdir())
    assert len(paths) == 8
    for path in paths:
        saved = cv2.imread(path)
        pictures = [saved]
        for heat in (cv2.cvtColor(saved, cv2.COLOR_BGR2GRAY).astype(np.float32), dali.levels(saved)):
            for floor in (heat.min(), np.median(heat)):
                rise = (heat - floor) / (np.quantile(heat, 0.97) - floor)
                pictures += [dali.draw(rise * peak) for peak in (5, 8, 20, 25, 51, 105, 160, 190, 220)]
        assert {model.diagnose(picture).condition for picture in pictures} == {"unknown"}, path


def test_the_sift_model_diagnoses_real_pictures(motor_images):
    model = Model.load("bundled:sift")
    assert model.manifest.features.descriptor == "sift"
    assert model.diagnose(cv2.imread(motor_images / "Rotor-0/r040.bmp")).condition == "locked_rotor"


@pytest.mark.parametrize("peak", [20, 24, 51, 102, 160, 185, 212])
def test_plain_shapes_of_the_motors_size_and_heat_are_unknown(peak):
    model, verdicts = Model.load(), set()
    for width, height, sigma in product((55, 65, 80, 95), (45, 52, 60), (1, 4, 9)):
        box, oval = np.zeros((2, 240, 320), np.float32)
        cv2.rectangle(box, (160 - width, 125 - height), (160 + width, 125 + height), peak, cv2.FILLED)
        cv2.ellipse(oval, (160, 125), (width, height), 0, 0, 360, peak, cv2.FILLED)
        pictures = (model.palette.draw(cv2.GaussianBlur(shape, (0, 0), sigma)) for shape in (box, oval))
        verdicts |= {model.diagnose(picture).condition for picture in pictures}
    assert verdicts == {"unknown"}
