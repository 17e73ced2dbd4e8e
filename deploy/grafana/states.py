"""PromQL that sums up a motor or a daemon as one number, and what each number means."""

from panels import GREY, NO_DATA, States

MOTOR_STATES: States = {
    0: (NO_DATA, GREY),
    1: ("Not judged healthy", "blue"),
    2: ("Healthy", "green"),
    3: ("Shelved", "purple"),
    4: ("Monitor problem", "yellow"),
    5: ("Warning", "orange"),
    6: ("Critical", "red"),
}


def motor_state(daemons: str, motors: str) -> str:
    """The highest of MOTOR_STATES that applies. Both arguments are label matchers."""
    evidence = {
        # Remembered, so that a dead daemon's motors turn grey and do not drop out of a wall of green.
        0: f"last_over_time(thermotor_camera_up{{{motors}}}[7d]) and on (job, instance) up{{{daemons}}} == 0",
        1: f"thermotor_camera_up{{{motors}}}",
        2: f'thermotor_diagnosis_info{{{motors}, condition="healthy"}}',
        3: f'thermotor_alarm_shelved{{{motors}, alarm!="test"}} == 1',
        4: f'thermotor_monitor_health{{{motors}, status!="ok"}} == 1',
        5: f'thermotor_alarm_info{{{motors}, alarm!="test"}}',
        6: f'thermotor_alarm_info{{{motors}, severity="critical"}}',
    }
    # "or" takes the first operand that has the motor.
    return "\nor ".join(
        f"{state} * group by (job, instance, motor) ({evidence[state]})" for state in sorted(evidence, reverse=True)
    )


def flag_states(bad: str, good: str) -> States:
    return {-1: (NO_DATA, GREY), 0: (bad, "red"), 1: (good, "green")}


def daemon_flag(metric: str, daemons: str) -> str:
    """A gauge of 0 or 1, and -1 for a daemon that does not answer."""
    return f"{metric}{{{daemons}}} or on (job, instance) (up{{{daemons}}} == 0) - 1"
