"""A pipeline's present state, as a value that the outputs can hold."""

from thermotor.config.root import Config
from thermotor.daemon.analysed_frame import offset_of
from thermotor.domain.comparison import Forecast
from thermotor.domain.snapshot import Assessment
from thermotor.pipeline.motor import Pipeline


def assess(pipeline: Pipeline, config: Config, last: Assessment | None, now: float) -> Assessment:
    monitor, observation, analyser = pipeline.monitor, pipeline.observation, pipeline.analyser
    comparison = observation.comparison
    assessment = Assessment(
        diagnosis=monitor.verdict.diagnosis,
        thermal_state=observation.thermal_state,
        problem=monitor.verdict.problem,
        has_frames=pipeline.has_frames,
        alarms=monitor.alarms,
        measurement=observation.measurement,
        conditions=analyser.conditions.by_name.keys(),
        describe=config.describe,
        model_description=analyser.model.manifest.description,
        parts=comparison.parts if comparison and not comparison.problem else {},
        learning=pipeline.comparator.learning,
        camera_offset=offset_of(pipeline.comparator.alignment),
        alarms_revision=monitor.revision,
        parts_seconds=now,
        alarms_seconds=now,
    )
    # A forecast counts its days from when it was made, and an alarm keeps its last one while the motor stands still.
    if last and assessment.parts is last.parts:
        assessment = assessment._replace(parts_seconds=last.parts_seconds)
    if last and (forecasts := _alarm_forecasts(assessment)) and forecasts == _alarm_forecasts(last):
        assessment = assessment._replace(alarms_seconds=last.alarms_seconds)
    return assessment


def _alarm_forecasts(assessment: Assessment) -> list[Forecast]:
    figures = (status.finding.figures for status in assessment.alarms.values() if status.finding)
    return [each.forecast for each in figures if each and each.forecast]
