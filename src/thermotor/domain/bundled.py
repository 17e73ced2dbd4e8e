"""The names of the models, palettes and picture formats that come with thermotor."""

BUNDLED_PREFIX = "bundled:"
LABORATORY_MODEL = f"{BUNDLED_PREFIX}surf"
SIMULATION_MODEL = f"{BUNDLED_PREFIX}simulated"

PALETTE_NAMES = ("dali", "white-hot", "black-hot", "iron", "rainbow")
PICTURE_SUFFIXES = {".bmp", ".png", ".jpg", ".jpeg", ".tif", ".tiff"}
