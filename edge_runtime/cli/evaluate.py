"""edgeid evaluate."""

import os
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from edge_runtime.catalogue import Catalogue
from edge_runtime.cli import options
from edge_runtime.cli.output import private_file, progress, say, say_json, say_table
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.cores import across_cores
from edge_runtime.domain.home import find_home
from edge_runtime.evaluation import protocol
from edge_runtime.evaluation.calibrate import fit_tail
from edge_runtime.evaluation.dataset import acquire, list_items
from edge_runtime.evaluation.figures import figures, write_scores
from edge_runtime.evaluation.report import render_report
from edge_runtime.matching.tails import cautious
from edge_runtime.modalities.enhance import ENHANCEMENTS
from edge_runtime.pipeline import Pipeline


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option("--enroll", metavar="GLOB", help="The references' names inside an identity's folder.")
@click.option("--probe", metavar="GLOB", help="The probes' names.")
@click.option("--scores", type=options.FILE, help="Write every pair's score to this CSV file.")
@click.option("--report", type=options.FILE, help="Write an HTML report to this file.")
@click.option("--enhance", type=click.Choice(list(ENHANCEMENTS)), help="Try another enhancement.")
@click.option("--calibrate", is_flag=True, help="Make the bundle's threshold safe for this data.")
@options.recognizer
@options.as_json
def evaluate(
    folder: Path,
    enroll: str | None,
    probe: str | None,
    scores: Path | None,
    report: Path | None,
    enhance: str | None,
    calibrate: bool,
    home: Path | None,
    model: str,
    cropped: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Measure error rates on FOLDER, which has a sub-folder of images for each identity.

    Without globs, the first half of each identity's images enrol and the rest probe.
    """
    for output in filter(None, (scores, report)):
        if not os.access(output.parent, os.W_OK):  # better said now than after the work
            raise click.UsageError(f"{output} cannot be written: check its folder.")
    bundle = Catalogue(find_home(home)).resolve(model)
    if calibrate and (enhance or Path(model) != bundle.folder):
        raise click.UsageError(
            f"--calibrate changes a bundle: copy {bundle.folder}, "
            "give the copy as --model, and leave out --enhance."
        )
    bundle = bundle.with_enhancement(enhance) if enhance else bundle
    pipeline = Pipeline.load(bundle, load_settings(find_home(home), config), cropped=cropped)
    items = list_items(folder, enroll, probe, as_sets=bool(pipeline.sets))
    acquired = list(
        progress(across_cores(partial(acquire, pipeline), items), "reading", len(items))
    )
    for one in acquired:
        if one.is_unreadable:
            say(f"Error: {one.refusal}", err=True)
    evaluation = protocol.evaluate(pipeline, acquired, progress, across_cores)

    rows = figures(evaluation)
    if as_json:
        say_json({row.key: asdict(row) for row in rows})
    else:
        say(f"{len(evaluation.probes):,} probes against {len(evaluation.references):,} references")
        say_table([("Figure", "Value", "95% interval", "Counts"), *(row.cells for row in rows)])
    if scores:
        with private_file(scores) as file:
            write_scores(evaluation, file)
    if report:
        with private_file(report) as file:
            file.write(render_report(folder.resolve().name, pipeline, evaluation, rows))
    if calibrate:
        measured = fit_tail(evaluation, folder.resolve().name)
        calibration = cautious(measured, bundle.manifest.calibration)
        bundle.with_manifest(calibration=calibration).save_manifest()
        say(f"Calibrated {bundle.folder} on {measured.source}.", err=True)
