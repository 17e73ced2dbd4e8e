"""One frame through analysis, the baseline and the monitor. The daemon and `replay` share it."""
