"""From a camera's picture to a frame."""

from thermotor.config.cameras import CameraSettings, PictureCamera
from thermotor.frame import Frame, Picture
from thermotor.palette import named_palette


class Decoder:
    def __init__(self, settings: CameraSettings) -> None:
        pictured = settings if isinstance(settings, PictureCamera) else PictureCamera()
        self.palette = named_palette(pictured.palette)
        self.span_celsius = pictured.span_celsius

    def decode(self, picture: Picture) -> Frame:
        return Frame.from_picture(picture, self.palette, self.span_celsius)
