"""Configuration sections for the motors that tests watch."""


def simulated(*script, name="pump1", raise_after=0.3, clear_after=0.3, fps=25, more=""):
    """`script` is pairs of a condition and its seconds."""
    steps = ", ".join(f'{{condition = "{c}", seconds = {s}}}' for c, s in script or [("healthy", 60)])
    return f"""
        [motors.{name}]
        camera = {{type = "simulated", fps = {fps}, time_constant_seconds = 0.001, script = [{steps}]}}
        [motors.{name}.alarm]
        raise_after_seconds = {raise_after}
        clear_after_seconds = {clear_after}
        {more}
    """


def files(path, *, name="pump1", loop=False, fps=50, more=""):
    return f"""
        [motors.{name}]
        camera = {{type = "files", path = "{path}", fps = {fps}, loop = {str(loop).lower()}}}
        [motors.{name}.alarm]
        raise_after_seconds = 1
        clear_after_seconds = 1
        {more}
    """


def blind(name="pump1", more=""):
    """A motor whose camera gives nothing, so that no alarm is raised and none has a reason to clear."""
    return f"""
        [motors.{name}]
        camera = {{type = "files", path = "absent"}}
        alarm.no_frames_after_seconds = 9999
        {more}
    """


def hot(name="pump1", *rules, more=""):
    """A healthy motor with rules that it is always over."""
    limits = (f'[motors.{name}.rules.{rule}]\ntype = "level"\nwarning = 30\ndwell_seconds = 0.1\n' for rule in rules)
    return simulated(name=name, fps=10, more="".join(limits) + more)
