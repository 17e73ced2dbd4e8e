"""`evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from thermotor.cli.options import (
    DescriptorOption,
    JsonFlag,
    LabelledFolder,
    PaletteOption,
    SeedOption,
)
from thermotor.cli.terminal import (
    Problems,
    check_writable,
    print_table,
    progress_bar,
    say,
    say_json,
)
from thermotor.domain.errors import PictureError


def evaluate(
    folder: LabelledFolder,
    split: Annotated[
        Literal["blocked", "random"] | None, typer.Option(help="Default: blocked, and random with --paper.")
    ] = None,
    with_paper: Annotated[bool, typer.Option("--paper", help="Run the paper's eight classifiers too.")] = False,
    degraded: Annotated[bool, typer.Option("--degraded", help="Test on degraded pictures too.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML report.")] = None,
    as_json: JsonFlag = False,
    descriptor: DescriptorOption = "surf",
    palette: PaletteOption = None,
    seed: SeedOption = 0,
) -> None:
    """Measure accuracy on labelled pictures."""
    from thermotor.classifier.evaluation import paper
    from thermotor.classifier.evaluation.experiment import Experiment
    from thermotor.classifier.evaluation.summary import headline, summarise, tables
    from thermotor.classifier.training.dataset import open_dataset
    from thermotor.classifier.training.samples import measure_dataset
    from thermotor.imaging.colour_bar import load_palette
    from thermotor.system.files import write_atomically
    from thermotor.vision.features import FeatureSettings

    if report:
        check_writable(report)
    dataset, problems = open_dataset(folder, load_palette(palette) if palette else None), Problems()
    if with_paper:
        kept = {name: paths for name, paths in dataset.pictures.items() if name not in paper.LEFT_OUT}
        if sum(name.startswith("short_") for name in kept) > 1:  # the public set, of which the paper uses part
            dataset = replace(dataset, pictures=kept)
        if sum(map(len, dataset.pictures.values())) > paper.MAX_PICTURES:
            raise PictureError(f"--paper takes at most {paper.MAX_PICTURES:,} pictures")
    settings = FeatureSettings(descriptor=descriptor)
    samples = measure_dataset(dataset, settings, seed=seed, on_problem=problems.report, progress=progress_bar)
    results = Experiment(dataset, samples, settings, seed, progress_bar).run(
        split or ("random" if with_paper else "blocked"), with_paper=with_paper, with_degraded=degraded
    )

    summary = summarise(results)
    if report:
        from thermotor.classifier.evaluation.report import render_report

        write_atomically(report, render_report(results, summary, dataset, progress_bar).encode(errors="replace"))
    if as_json:
        say_json(summary)
    else:
        say(headline(summary) + "\n")
        for table in tables(summary):
            print_table(table.header, table.rows, title=table.title)
            say(table.note + "\n")
    problems.exit_if_any()
