"""The files in deploy/, and the programs that check them."""

import subprocess

import yaml

from tests.programs import REPOSITORY

DEPLOY = REPOSITORY / "deploy"
RULES = DEPLOY / "prometheus/thermotor.rules.yml"
ROUTE = DEPLOY / "alertmanager/alertmanager.yml"


def read_yaml(path):
    return yaml.safe_load(path.read_text())


def output_of(*command, **options):
    """Both streams of a command that has to succeed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr
