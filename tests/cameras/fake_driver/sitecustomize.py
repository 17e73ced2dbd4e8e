"""Puts the fake driver under a daemon that has this folder on its PYTHONPATH."""

import fake_v4l2

fake_v4l2.install(setattr)
