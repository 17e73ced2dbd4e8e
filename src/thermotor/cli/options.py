"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

YEAR_MINUTES = 366 * 1440


def refuse_nan(value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise typer.BadParameter("not a number")
    return value


IntervalOption = Annotated[
    float | None,
    typer.Option(
        min=1e-4,
        max=86400,
        callback=refuse_nan,
        metavar="N",
        help="Time between frames. Default: the recording's own.",
    ),
]
DEFAULT_CONFIG = Path("/etc/thermotor/config.toml")
ConfigOption = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The configuration file.")]
MotorOption = Annotated[str | None, typer.Option(metavar="NAME", help="Needed when there are several.")]
LabelledFolder = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder with one subfolder of pictures for each condition.")
]
DescriptorOption = Annotated[Literal["surf", "sift"], typer.Option(help="The kind of interest point.")]
PaletteOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A palette, or a picture of a colour bar. Default: the one that fits."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="Seed of all random choices.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
