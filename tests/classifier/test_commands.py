"""`thermotor train` and `thermotor classify`, through the installed command."""

import json
import re
from functools import partial

import cv2
import numpy as np

from tests.classifier.motors import RISES, labelled_folder, motor_picture, save
from thermotor import Model, Reason


def test_training_on_an_untidy_folder_names_the_corrupt_picture_and_goes_on(thermotor, tmp_path):
    names = {"Healthy": "healthy", "Перегрев [2]": "overload"}
    for name, condition in names.items():
        folder, draw = tmp_path / "download" / "export" / name, partial(motor_picture, condition)
        save(folder / "1.BMP", draw(1))
        save(folder / "2.Jpeg", cv2.resize(draw(2), (640, 480)))
        save(folder / "3.png", cv2.cvtColor(draw(3), cv2.COLOR_BGR2BGRA))
        save(folder / "4.png", cv2.cvtColor(draw(4), cv2.COLOR_BGR2GRAY))
        save(folder / "画像5.TIF", draw(5).astype(np.uint16) * 257)
        for litter in ("Thumbs.db", ".DS_Store", "._1.BMP"):
            (folder / litter).write_bytes(b"litter")
    (folder / "6.png").write_bytes((folder / "3.png").read_bytes()[:200])

    result = thermotor("train", tmp_path / "download", "-o", tmp_path / "site.npz", status=1)

    (complaint,) = result.stderr.splitlines()
    assert complaint.startswith(f"error: {folder / '6.png'}: damaged")
    assert re.search(r"Перегрев \[2\] .* 5 ", result.stdout)
    model = Model.load(tmp_path / "site.npz")
    assert [each.pictures for each in model.manifest.conditions] == [5, 5]
    verdicts = [model.diagnose(motor_picture(condition, 100)).condition for condition in names.values()]
    assert verdicts == ["healthy", "Перегрев [2]"]


def test_the_daemon_refuses_a_model_that_never_learned_which_condition_is_healthy(thermotor, tmp_path):
    folder = labelled_folder(tmp_path / "pictures")
    (folder / "healthy").rename(folder / "normal")
    assert "named healthy" in thermotor("train", folder, "-o", tmp_path / "site.npz").stderr
    (tmp_path / "c.toml").write_text('model = "site.npz"\n[motors.m.camera]\ntype = "files"\npath = "pictures"')
    assert "Rename the folder" in thermotor("run", "--config", tmp_path / "c.toml", status=78).stderr


def test_a_class_too_small_stops_training_and_writes_nothing(thermotor, tmp_path):
    folder = labelled_folder(tmp_path / "pictures")
    save(folder / "rare" / "0.png", motor_picture("healthy"))
    assert "'rare' has 1 usable" in thermotor("train", folder, "-o", tmp_path / "a.npz", status=1).stderr
    assert not (tmp_path / "a.npz").exists()


def test_classify_prints_json_in_natural_order(thermotor, drawn_model_file, tmp_path):
    paths = [
        save(tmp_path / f"frame{number}.png", motor_picture(condition, 100))
        for number, condition in zip((8, 9, 10), RISES, strict=True)
    ]
    output = thermotor("classify", tmp_path, "--model", drawn_model_file, "--json").stdout
    rows = [json.loads(line) for line in output.splitlines()]
    assert min(row.pop("confidence") for row in rows) > 0.9
    assert rows == [
        {"path": str(path), "condition": condition, "reason": None}
        for path, condition in zip(paths, RISES, strict=True)
    ]


def test_classify_names_what_it_cannot_read_and_goes_on(thermotor, drawn_model_file, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    save(tmp_path / "good.png", motor_picture("overload", 100))
    save(tmp_path / "dark.png", np.zeros((60, 80, 3), np.uint8))
    paths = ["absent.png", "empty", "bad.png", "good.png", "dark.png"]

    result = thermotor("classify", *paths, "--model", drawn_model_file, status=1, cwd=tmp_path)

    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == paths[:3]
    good, dark = result.stdout.splitlines()
    assert re.fullmatch(r"good\.png  overload  (9\d|100)\.\d%", good)
    assert dark == f"dark.png  unknown  {Reason.BLANK.explanation}"


def test_classify_names_a_damaged_model(thermotor, drawn_model_file, drawn_folder, tmp_path):
    (tmp_path / "cut.npz").write_bytes(drawn_model_file.read_bytes()[:5000])
    result = thermotor("classify", drawn_folder, "--model", tmp_path / "cut.npz", status=1)
    assert "cut.npz is damaged" in result.stderr
    assert result.stdout == ""


def test_classify_uses_the_bundled_model_by_default(thermotor, motor_images):
    output = thermotor("classify", motor_images / "Noload", motor_images / "Fan", "--json").stdout
    conditions = [json.loads(line)["condition"] for line in output.splitlines()]
    assert conditions == ["healthy"] * 25 + ["fan_failure"] * 28
