"""Check each part of a terminal, and say how to mend what is wrong."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from edge_runtime.doctor import data, hardware
from edge_runtime.doctor.patient import Finding, Patient, State
from edge_runtime.domain.errors import EdgeIdError
from edge_runtime.domain.settings import Settings

__all__ = ["CHECKS", "State", "examine"]

CHECKS: dict[str, Callable[[Patient], Finding]] = {
    "settings": data.settings,
    "key": data.key,
    "store": data.store,
    "model": data.model,
    "service": hardware.service,
    "camera": hardware.camera,
    "lamp": hardware.lamp,
    "window": data.window,
    "pins": hardware.pins,
    "reader": hardware.reader,
    "outputs": hardware.outputs,
    "clock": data.clock,
    "access": data.access,
    "backup": data.backup,
}


def examine(
    home: Path, config: Path | None, checks: Sequence[str], settings: Settings | None = None
) -> Iterator[tuple[str, Finding]]:
    """An error is told once. The later checks that it stops are skipped."""
    told: dict[str, str] = {}
    with ExitStack() as stack:
        patient = Patient(home, config, stack, settings)
        for check in checks:
            try:
                finding = CHECKS[check](patient)
            except (EdgeIdError, OSError) as error:
                first = told.setdefault(str(error), check)
                finding = Finding(State.FAULT, str(error))
                if first != check:
                    finding = Finding(State.SKIPPED, f"See {first}.")
            yield check, finding
