from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermotor.domain.conditions import Severity
from thermotor.domain.events import AlarmState, AlarmStatus, Finding
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.lifecycle import Alarm

MILD = Finding("mild", Severity.WARNING, "", "")
OTHER = Finding("other", Severity.WARNING, "", "")
SEVERE = Finding("severe", Severity.CRITICAL, "", "")

INPUTS = {
    "same": lambda alarm: alarm.update(MILD, 0),
    "other": lambda alarm: alarm.update(OTHER, 0),
    "worse": lambda alarm: alarm.update(SEVERE, 0),
    "gone": lambda alarm: alarm.update(None, 0),
    "acknowledge": lambda alarm: alarm.acknowledge(None),
}
STATES = {"N": "normal", "U": "unacknowledged", "A": "acknowledged", "L": "latched", "C": "cleared_unacknowledged"}
# For each state and each of the inputs above, of an alarm that latches: the next state and the events.
EXPECTED = {
    "N": ["U raised", "U raised", "U raised", "N", "N"],
    "U": ["U", "U changed", "U changed", "L", "A acknowledged"],
    "A": ["A", "A changed", "U changed", "N cleared", "A"],
    "L": ["U", "U changed", "U changed", "L", "N acknowledged cleared"],
    "C": ["U raised", "U raised", "U raised", "C", "N acknowledged"],
}


@pytest.mark.parametrize(("state", "what", "latching", "shelved"), list(product(STATES, INPUTS, *[(False, True)] * 2)))
def test_each_pair_of_state_and_input(state, what, latching, shelved):
    status = AlarmStatus(AlarmState(STATES[state]), None if state == "N" else MILD, 99 if shelved else None)
    alarm = Alarm("a", latching=latching, status=status)
    after, *kinds = EXPECTED[state][list(INPUTS).index(what)].split()
    if (state, what, latching) == ("U", "gone", False):
        after, kinds = "C", ["cleared"]
    if shelved and {"raised", "changed"} & set(kinds):
        after, kinds = state, []
    assert [event.kind for event in INPUTS[what](alarm)] == kinds
    assert (alarm.status.state, alarm.status.shelved_until) == (STATES[after], status.shelved_until)


@pytest.mark.parametrize("state", STATES)
def test_shelving_and_unshelving_leave_each_state_as_it_is(state):
    status = AlarmStatus(AlarmState(STATES[state]), None if state == "N" else MILD)
    alarm = Alarm("a", status=status)
    assert alarm.unshelve(None) == []
    assert [(event.kind, event.note) for event in alarm.shelve(5, "planned work")] == [("shelved", "planned work")]
    assert [event.kind for event in alarm.unshelve(None)] == ["unshelved"]
    assert alarm.status == status


def test_a_shelf_expires_and_what_came_meanwhile_is_raised():
    alarm = Alarm("a")
    alarm.shelve(100, None)
    assert alarm.update(SEVERE, 99) == []
    assert [event.kind for event in alarm.update(SEVERE, 100)] == ["unshelved", "raised"]


@given(st.booleans(), st.lists(st.sampled_from([*INPUTS, "shelve", "unshelve"]), max_size=60))
def test_a_subscriber_who_counts_raises_and_clears_knows_what_stands(latching, inputs):
    actions = INPUTS | {"shelve": lambda alarm: alarm.shelve(9, None), "unshelve": lambda alarm: alarm.unshelve(None)}
    alarm, stands = Alarm("a", latching=latching), False
    for what in inputs:
        for event in actions[what](alarm):
            assert stands == {"raised": False, "changed": True, "cleared": True}.get(event.kind, stands)
            stands = {"raised": True, "cleared": False}.get(event.kind, stands)
        assert alarm.status.state.stands == stands


@given(st.lists(st.tuples(st.sampled_from([None, MILD, SEVERE]), st.integers(1, 6)), max_size=60))
def test_a_debouncer_turns_exactly_when_the_dwell_has_passed(steps):
    debouncer, now, since = Debouncer(), 0, None
    for finding, seconds in steps:
        now += seconds
        stood = debouncer.standing is not None
        since = None if (finding is not None) == stood else since or now
        debouncer.propose(finding, 10, seconds)
        turned = (debouncer.standing is not None) != stood
        assert turned == (since is not None and now - since >= 10)
        since = None if turned else since


def test_a_worse_fault_whose_class_wavers_still_raises_the_severity():
    debouncer = Debouncer()
    debouncer.propose(MILD, 0, 0)
    for condition in ("a", "b", "a", "b"):
        debouncer.propose(Finding(condition, Severity.CRITICAL, "", ""), 10, 4)
    assert debouncer.standing.severity is Severity.CRITICAL


def test_a_pause_adds_nothing_to_a_dwell_and_a_long_one_voids_it():
    for pause_seconds, standing in ((60, MILD), (600, None)):
        debouncer = Debouncer()
        debouncer.propose(MILD, 10, 1)
        debouncer.propose(MILD, 10, 8)
        debouncer.pause(pause_seconds)
        assert debouncer.standing is None
        debouncer.propose(MILD, 10, 2)
        assert debouncer.standing == standing
