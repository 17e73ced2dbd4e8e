import pytest
from pydantic import ValidationError

from thermotor.config.serial import ControlSettings, SerialCamera

SENSOR = {"type": "serial", "protocol": "gy-mcu90640", "port": "port"}


def test_baud_follows_the_protocol_unless_it_is_given():
    assert ControlSettings(protocol="pelco-d", port="port").baud == 2400
    assert ControlSettings(protocol="boson", port="port").baud == 921600
    assert ControlSettings(protocol="tau2", port="port", baud=57600).baud == 57600


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        (SerialCamera, SENSOR | {"fps": 3}, "choose from 0.5"),
        (SerialCamera, SENSOR | {"fps": 8}, "set fps to 4 or less"),
        (SerialCamera, SENSOR | {"baud": 9600}, "set fps to 0.5 or less"),
        (ControlSettings, {"protocol": "boson", "port": "port", "address": 2}, "remove `address`"),
        (ControlSettings, {"protocol": ["boson"], "port": "port"}, "pelco-d"),
        (ControlSettings, {"protocol": "tau2", "port": "port", "calibrate_every_seconds": 1}, "equal to 5"),
    ],
)
def test_impossible_settings_are_explained(section, values, message):
    with pytest.raises(ValidationError, match=message):
        section.model_validate(values)
