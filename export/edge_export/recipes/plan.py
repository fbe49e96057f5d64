"""What `edgeid train` was asked for, and the checkpoints that let the same command resume."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edge_export.convert.source import ExportError, Remark
from edge_export.training.loop import Run


@dataclass(frozen=True)
class Plan:
    network: str
    folder: Path | None
    out: Path
    seed: int
    options: Mapping[str, Any]  # those of `edgeid train` that apply
    wanted_device: str | None = None

    @property
    def command(self) -> str:
        chosen = {"network": self.network, "seed": self.seed, **self.options}
        words = [
            f"--{name.replace('_', '-')} {','.join(map(str, np.atleast_1d(value)))}"
            for name, value in chosen.items()
            if value is not None
        ]
        folder = f" {self.folder.resolve().name}" if self.folder else ""
        return f"edgeid train{folder} {' '.join(words)}"

    @property
    def device(self) -> str:
        if self.wanted_device == "cuda" and not torch.cuda.is_available():
            raise ExportError("PyTorch finds no CUDA device. Use --device cpu.")
        return self.wanted_device or ("cuda" if torch.cuda.is_available() else "cpu")

    @contextmanager
    def resumable(self, data: Iterable[bytes], remark: Remark) -> Iterator[Run]:
        """Checkpoints lie beside `out` until it is written. Other options or data get others."""
        digest = hashlib.sha256(self.command.encode())
        for part in data:
            digest.update(part)
        name = f"{self.out.name}.checkpoints-{digest.hexdigest()[:8]}"
        run = Run(self.out.with_name(name), self.seed, self.device)
        if run.checkpoints.exists():
            remark(f"Resuming from {run.checkpoints}.")
        run.checkpoints.mkdir(mode=0o700, exist_ok=True)
        yield run
        shutil.rmtree(run.checkpoints)
