"""How the models that come with thermotor are named."""

BUNDLED_PREFIX = "bundled:"
LABORATORY_MODEL = f"{BUNDLED_PREFIX}surf"
SIMULATION_MODEL = f"{BUNDLED_PREFIX}simulated"
