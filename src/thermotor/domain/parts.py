"""The parts of a machine that a region can be."""

from enum import StrEnum


class Part(StrEnum):
    """`DRIVEN` is the pump, fan or gearbox, whose heat is its own."""

    HOUSING = "housing"
    DRIVE_END_BEARING = "drive_end_bearing"
    NON_DRIVE_END_BEARING = "non_drive_end_bearing"
    FAN_COWL = "fan_cowl"
    TERMINAL_BOX = "terminal_box"
    COUPLING = "coupling"
    DRIVEN = "driven"
