from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from thermotor.cameras.serial.calibration import CalibrationWindow


def test_an_early_report_of_an_open_shutter_does_not_end_a_commanded_calibration():
    window = CalibrationWindow()
    window.commanded(0, 1)
    window.reported(0.1, is_calibrating=False)
    assert window.is_open(0.9)
    window.reported(0.9, is_calibrating=True)
    window.reported(2, is_calibrating=False)
    assert window.is_open(2.2)
    assert not window.is_open(2.4)


def test_a_link_that_dies_in_a_calibration_hides_three_seconds():
    window = CalibrationWindow()
    window.commanded(0, 1)
    assert window.is_open(2.9)
    assert not window.is_open(3)


def test_a_core_that_is_stuck_calibrating_hides_the_video_once():
    window, hidden = CalibrationWindow(), []
    for now in range(60):
        window.reported(now, is_calibrating=True)
        hidden += [now] if window.is_open(now) else []
    assert hidden == [0, 1, 2]


@given(st.lists(st.sampled_from(["command", "closed", "open", "silence"]), min_size=40))
def test_nothing_hides_more_than_three_seconds_in_a_row(events):
    window, hidden = CalibrationWindow(), []
    for quarter, event in enumerate(events):
        if event == "command":
            window.commanded(quarter / 4, 2)
        elif event != "silence":
            window.reported(quarter / 4, is_calibrating=event == "closed")
        hidden.append(window.is_open(quarter / 4))
    assert max(sum(run) for _, run in groupby(hidden)) <= 12
