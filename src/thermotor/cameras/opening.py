"""From a camera's settings to its frames."""

from thermotor.cameras.base import Frames, Pace
from thermotor.cameras.files import play_files
from thermotor.cameras.simulated import play_simulation
from thermotor.cameras.uvc import read_uvc
from thermotor.config.cameras import CameraSettings, FilesCamera, SimulatedCamera, UvcCamera


def open_camera(settings: CameraSettings, pace: Pace) -> Frames:
    match settings:
        case FilesCamera():
            return play_files(settings, pace)
        case SimulatedCamera():
            return play_simulation(settings, pace)
        case UvcCamera():
            return read_uvc(settings, pace)
