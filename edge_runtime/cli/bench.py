"""edgeid bench."""

import platform
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from edge_runtime.catalogue import Catalogue
from edge_runtime.cli import options
from edge_runtime.cli.output import progress, say, say_json, say_table
from edge_runtime.domain.home import find_home
from edge_runtime.domain.settings import Settings
from edge_runtime.evaluation.bench import IMAGES, measure, populate
from edge_runtime.pipeline import Pipeline
from edge_runtime.recognizer import Recognizer

BAR = 60  # characters, for a whole decision


@click.command()
@click.option("--people", type=click.IntRange(1, 1_000_000), default=1000, show_default=True)
@options.model
@options.home
@options.as_json
def bench(people: int, model: str, home: Path | None, as_json: bool) -> None:
    """Time each stage on one thread, with a throwaway store of synthetic palms."""
    pipeline = Pipeline.load(Catalogue(find_home(home)).resolve(model), Settings())
    with TemporaryDirectory() as scratch:
        with Recognizer(Path(scratch), pipeline) as recognizer:
            populate(recognizer.registry(create=True), people, progress)
        timings = measure(Path(scratch), pipeline, people)
    if as_json:
        say_json({"people": people, **asdict(timings)})
        return
    say(f"{people:,} synthetic palms of {IMAGES} images; 768x576 frames; {platform.machine()}")
    rows = {
        "Frame to decision": timings.decision,
        **{f"  {stage}": time for stage, time in timings.stages.items()},
        "An empty frame": timings.empty_frame,
        "An empty frame in the loop": timings.idle_frame,
        "First decision, with opening the store": timings.first_decision,
    }
    bars = {
        f"  {stage}": "#" * round(BAR * time / timings.decision)
        for stage, time in timings.stages.items()
    }
    say_table([(name, f"{time:8.3f} ms", bars.get(name, "")) for name, time in rows.items()])
    say(f"That is {1000 / timings.decision:,.0f} frames a second, before the camera's own work.")
    say(f"Times are medians. {timings.matched:.0%} of the frames matched.")
    say(f"Peak memory, with making the synthetic hands: {timings.peak_megabytes:.0f} MB.")
