"""edgeid demo."""

import shlex
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from edge_runtime.cli import options
from edge_runtime.cli.explain import Explanation, save_picture
from edge_runtime.cli.output import describe, say, say_table
from edge_runtime.cli.sources import SIMULATED_QUEUE, simulated_frames
from edge_runtime.domain.results import Result
from edge_runtime.domain.settings import ConsoleSettings
from edge_runtime.recognizer import Recognizer
from edge_runtime.simulation import camera
from edge_runtime.terminal.loop import Loop

ENROLLED = {1: "synthetic-1", 2: "synthetic-2", 3: "synthetic-3"}
STRANGER = 11


@click.command()
@click.option(
    "--out",
    type=options.FOLDER,
    default="edgeid-demo",
    show_default=True,
    help="Where the pictures go.",
)
@click.option("--serve", is_flag=True, help="Open the console on a simulated door instead.")
@click.option(
    "--port", type=click.IntRange(1, 65535), default=ConsoleSettings().port, show_default=True
)
def demo(out: Path, serve: bool, port: int) -> None:
    """Enrol synthetic hands in a throwaway home, and run the real loop on a simulated camera."""
    say("These hands are synthetic: they show how edgeid works, not how accurate it is.\n")
    if serve:
        from edge_runtime.cli.demo_site import serve_demo

        sys.exit(serve_demo(ENROLLED, port))
    with TemporaryDirectory() as home, Recognizer.open(home) as recognizer:
        for number, name in ENROLLED.items():
            _photograph(number, out / "people" / name, shots=3)
            enrolment = recognizer.enroll(name, out / "people" / name)
            say(f"Enrolled {name}: {describe(enrolment.person)}.")

        say("\nA queue forms at the simulated camera:")
        results = list(Loop(recognizer.registry()).run(simulated_frames()))
        visitors = [ENROLLED.get(number) for number in SIMULATED_QUEUE]
        say_table(
            [_row(visitor, result) for visitor, result in zip(visitors, results, strict=False)]
        )

        probes = {"known.png": camera.hand_of(1), "stranger.png": camera.hand_of(STRANGER)}
        for file, hand in probes.items():
            save_picture(out / "probes" / file, camera.photograph(hand, seed=0))
        recognizer.identify(out / "probes" / "known.png", record=Explanation(out / "stages"))

    say(f"\nA picture of each stage is in {out / 'stages'}. Next, try:\n")
    _suggest(out)
    if [result.person for result in results] != visitors:
        raise click.ClickException("Some answers were wrong: this installation is faulty.")


def _photograph(number: int, folder: Path, shots: int) -> None:
    hand = camera.hand_of(number)
    for shot in range(1, shots + 1):
        save_picture(folder / f"{shot}.png", camera.photograph(hand, seed=10 * number + shot))


def _row(visitor: str | None, result: Result) -> tuple[str, ...]:
    detail = result.hint or f"score {result.score:.3f}"
    return f"  {visitor or 'a stranger'}", "->", result.outcome, result.person or "", detail


def _suggest(out: Path) -> None:
    program = Path(sys.argv[0])
    is_on_path = shutil.which("edgeid") == str(program) or program.name != "edgeid"
    edgeid, folder = shlex.quote("edgeid" if is_on_path else str(program)), shlex.quote(str(out))
    for command in (
        f"enroll --from {folder}/people --home {folder}/home",
        f"identify {folder}/probes --top 2 --home {folder}/home",
        f"run --source simulated --home {folder}/home",
        f"evaluate {folder}/people --report {folder}/report.html",
    ):
        say(f"  {edgeid} {command}")
