"""Pelco-D, as far as Dali's D8X3C cores need it. Nothing is read back. No I/O."""

# Dali, D8X3C user manual V1.0: calling this preset is "manual calibration".
CALIBRATE_PRESET = 101
_CALL_PRESET = 0x07


def encode_preset_call(address: int, preset: int) -> bytes:
    body = bytes([address, 0, _CALL_PRESET, 0, preset])
    return b"\xff" + body + bytes([sum(body) % 256])
