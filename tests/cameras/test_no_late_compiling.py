import subprocess
import sys

# In a process of its own, since other tests compile kernels for arrays that the daemon never sees.
SCRIPT = """
import gc, sys, cv2, numpy as np
from thermotor.cameras.decoding import Decoder
from thermotor.cameras.opening import first_frame
from thermotor.config.root import Config
from thermotor.classifier.explanation import weigh_points
from thermotor.pipeline.analysis import Analyser
from thermotor.daemon.preparation import prepare
from thermotor.vision.features import extract_features

def compiled():
    kernels = (each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher")
    return {(each.__name__, types) for each in kernels for types in each.signatures}

shapes = {"regions": {"r": {"box": [0, 0, 0.5, 0.5]}}, "masks": {"m": {"box": [0, 0, 0.1, 0.1]}}}
cameras = {
    "drawn": {"type": "simulated"},
    "files": {"type": "files", "path": sys.argv[1], "crop": [0, 0, 0.9, 0.9], "rotate_degrees": 90},
    "dali": {"type": "uvc", "device": "d", "profile": "dali-t8"},
    "tc001": {"type": "uvc", "device": "d", "profile": "tc001", "crop": [0, 0, 0.9, 0.9]},
}
config = Config.model_validate({"motors": {name: {"camera": camera, **shapes} for name, camera in cameras.items()}})
models, before = prepare(config), compiled()
picture = cv2.resize(cv2.imread(sys.argv[1]), (720, 576))
dali, tc001 = (Decoder(config.motors[name].camera) for name in ("dali", "tc001"))
for name, frame in [
    *((name, first_frame(config.motors[name].camera)) for name in ("drawn", "files")),
    ("dali", dali.decode_bytes(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_UYVY).ravel(), "UYVY", 720, 576)),
    ("dali", dali.decode_bytes(cv2.imencode(".jpg", picture)[1].ravel(), "MJPG", 720, 576)),
    ("tc001", tc001.decode_bytes(np.full(256 * 384, 19000, np.uint16).view(np.uint8), "YUYV", 256, 384)),
]:
    analyser = Analyser(config, name, models[name])
    analyser.analyse(frame)
    weigh_points(models[name].classifier, extract_features(analyser.scene_of(frame), models[name].manifest.features))
print(len(before) > 10, compiled() - before)
"""


def test_no_frame_makes_a_prepared_daemon_compile(motor_images):
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, motor_images / "A10/040.bmp"], capture_output=True, text=True
    )
    assert result.stdout == "True set()\n", result.stdout + result.stderr
