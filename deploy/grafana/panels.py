"""The kinds of panel. A state is green only by a mapping of a value, so no lack of data can be."""

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import BigValueColorMode, BigValueGraphMode, BigValueTextMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATA_SOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")
GREY = "#808080"
NO_DATA = "No data"

#: A value's text and colour.
States = dict[int, tuple[str, str]]


def _query(expression: str, legend: str, reference: str = "A") -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(DATA_SOURCE).ref_id(reference).expr(expression).legend_format(legend)


def _described(panel, title: str, description: str, width: int, height: int):
    return (
        panel.title(title)
        .description(description)
        .datasource(DATA_SOURCE)
        .span(width)
        .height(height)
        .unit("none")
        .no_value(NO_DATA)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(GREY))
        # Grafana's default thresholds start with green.
        .thresholds(
            dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps([model.Threshold(color=GREY)])
        )
    )


def _mappings(states: States) -> list:
    results = {str(value): model.ValueMappingResult(text, colour) for value, (text, colour) in states.items()}
    missing = model.DashboardSpecialValueMapOptions(
        model.SpecialValueMatch.NULL_AND_NAN, model.ValueMappingResult(NO_DATA, GREY)
    )
    return [model.ValueMap(results), model.SpecialValueMap(missing)]


def tiles(title: str, description: str, expression: str, legend: str, states: States, *, width: int, height: int = 4):
    """The query is for an instant: over a range, a tile would go on showing the last value that it had."""
    return (
        _described(stat.Panel(), title, description, width, height)
        .with_target(_query(expression, legend).instant())
        .mappings(_mappings(states))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .color_mode(BigValueColorMode.BACKGROUND)
        .graph_mode(BigValueGraphMode.NONE)
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
    )


def label_tile(title: str, description: str, expression: str, legend: str, *, width: int):
    """Shows a series' labels, where its value says nothing."""
    return tiles(title, description, expression, legend, {}, width=width).text_mode(BigValueTextMode.NAME)


def timeline(title: str, description: str, expression: str, legend: str, states: States, *, height: int):
    return (
        _described(statetimeline.Panel(), title, description, 24, height)
        .with_target(_query(expression, legend).range())
        .mappings(_mappings(states))
        .merge_values(True)
    )


def graph(title: str, description: str, unit: str, queries: dict[str, str], *, width: int = 12):
    """`queries` holds an expression for each legend."""
    panel = _described(timeseries.Panel(), title, description, width, 8)
    for number, (legend, expression) in enumerate(queries.items()):
        panel.with_target(_query(expression, legend, chr(ord("A") + number)).range())
    colours = dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC)
    key = common.VizLegendOptions().show_legend(True)
    return panel.unit(unit).span_nulls(False).color_scheme(colours).legend(key)


def label_table(title: str, description: str, expression: str, columns: list[str], *, when_empty: str):
    arrangement = {
        "excludeByName": {"Time": True, "Value": True},
        "indexByName": {name: place for place, name in enumerate(columns)},
    }
    query = _query(f"max by ({', '.join(columns)}) ({expression})", "").instant().format(PromQueryFormat.TABLE)
    return (
        _described(table.Panel(), title, description, 24, 6)
        .with_target(query)
        .with_transformation(model.DataTransformerConfig("organize", options=arrangement))
        .show_header(True)
        .no_value(when_empty)
    )
