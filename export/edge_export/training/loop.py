"""The one training loop: seeded, and resumable from its checkpoint."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import Optimizer, lr_scheduler
from torch.utils.data import DataLoader
from tqdm import tqdm

from edge_runtime.domain.arrays import Arrays

Tensors: TypeAlias = Mapping[str, Tensor]
Optimising: TypeAlias = Callable[[nn.Module, int], tuple[Optimizer, lr_scheduler.LRScheduler]]
Curve: TypeAlias = list[dict[str, float]]  # at each checkpoint: the step, losses and checks

CHECKPOINT_EVERY = 250  # steps: about half a minute
FEWEST_POINTS = 20  # of a short run's learning curve


def one_cycle(peak: float) -> Optimising:
    def optimising(network: nn.Module, steps: int) -> tuple[Optimizer, lr_scheduler.LRScheduler]:
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
        return optimiser, lr_scheduler.OneCycleLR(
            optimiser, peak, steps, pct_start=0.08, cycle_momentum=False
        )

    return optimising


def steady_adam(rate: float, decay: float) -> Optimising:
    def optimising(network: nn.Module, steps: int) -> tuple[Optimizer, lr_scheduler.LRScheduler]:
        optimiser = torch.optim.Adam(network.parameters(), rate, weight_decay=decay, fused=True)
        return optimiser, lr_scheduler.ConstantLR(optimiser, factor=1)

    return optimising


@dataclass(frozen=True)
class Task:
    """What to learn. Each batch holds the network's input as `image`, and the loss's targets."""

    name: str
    network: nn.Module
    batch: Callable[[Generator], Arrays]
    losses: Callable[[Tensors, Tensors], Tensors]
    steps: int
    optimising: Optimising
    held_out: Callable[[Generator], Arrays] | None = None  # a batch of other people, for the curve
    check: Callable[[], Mapping[str, float]] = dict  # further figures for the curve
    suits_bfloat16: bool = True  # depthwise convolutions are slower in it


@dataclass(frozen=True)
class Run:
    checkpoints: Path
    seed: int = 0
    device: str = "cpu"


def train(task: Task, run: Run, progress_row: int = 0) -> Curve:
    """Each step is seeded by its number, so a resumed run ends where an unbroken one would."""
    network = task.network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, schedule = task.optimising(network, task.steps)
    parts = {"network": network, "optimiser": optimiser, "schedule": schedule}
    checkpoint = run.checkpoints / f"{task.name}.pt"
    curve = _resume(checkpoint, parts) if checkpoint.exists() else []

    done, interval = schedule.last_epoch, min(CHECKPOINT_EVERY, task.steps // FEWEST_POINTS or 1)
    recent: dict[str, list[Tensor]] = defaultdict(list)
    batches = tqdm(
        batches_of(task, run, range(done, task.steps)),
        task.name,
        task.steps,
        initial=done,
        position=progress_row,
        mininterval=0.5 if sys.stderr.isatty() else 30,
    )
    network.train()
    for step, batch in enumerate(batches, done + 1):
        losses = _losses(task, batch, run.device)
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        schedule.step()
        for name, loss in losses.items():
            recent[name].append(loss.detach())  # reading it now would make a GPU wait
        if step % interval == 0 or step == task.steps:
            point = {f"{name} loss": torch.stack(recent.pop(name)).mean().item() for name in losses}
            point |= _look(task, run)
            curve.append({"step": step} | point)
            batches.set_postfix({name: f"{value:.3f}" for name, value in point.items()}, False)
            _save(checkpoint, parts, curve)
    network.cpu().eval()
    return curve


def batches_of(task: Task, run: Run, steps: range) -> Iterable[Tensors]:
    """A GPU learns from a batch faster than a core draws one, so there every core draws ahead."""

    def draw(step: int) -> Tensors:
        return _drawn(task.batch, np.random.default_rng([run.seed, step]))

    if run.device == "cpu":
        return map(draw, steps)
    cv2.setNumThreads(1)
    return DataLoader(
        steps,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=draw,  # type: ignore[arg-type]
        num_workers=len(os.sched_getaffinity(0)),
        multiprocessing_context="fork",  # the workers share the task's data
        pin_memory=True,
    )


def _drawn(draw: Callable[[Generator], Arrays], rng: Generator) -> Tensors:
    batch = {name: torch.from_numpy(array) for name, array in draw(rng).items()}
    return batch | {"seed": torch.tensor(rng.integers(2**32))}


@torch.no_grad()
def _look(task: Task, run: Run) -> dict[str, float]:
    """How the network does on what it is not trained on."""
    task.network.eval()
    figures = dict(task.check())
    if task.held_out:
        losses = _losses(task, _drawn(task.held_out, np.random.default_rng(run.seed)), run.device)
        figures["held-out loss"] = sum(loss.item() for loss in losses.values())
    task.network.train()
    return figures


def _losses(task: Task, drawn: Tensors, device: str) -> Tensors:
    torch.manual_seed(drawn["seed"].item())
    batch = {name: tensor.to(device, non_blocking=True) for name, tensor in drawn.items()}
    images = batch["image"].float().contiguous(memory_format=torch.channels_last)
    with torch.autocast(device, torch.bfloat16, task.suits_bfloat16 and _has_fast_bfloat16(device)):
        outputs = task.network(images)
    with torch.device(device):  # for the constants that a loss makes
        return task.losses({name: output.float() for name, output in outputs.items()}, batch)


def _save(checkpoint: Path, parts: Mapping[str, Any], curve: Curve) -> None:
    partial = checkpoint.with_suffix(".partial")
    torch.save(
        {name: part.state_dict() for name, part in parts.items()} | {"curve": curve}, partial
    )
    partial.replace(checkpoint)


def _resume(checkpoint: Path, parts: Mapping[str, Any]) -> Curve:
    saved = torch.load(checkpoint, "cpu", weights_only=True)
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    return list(saved["curve"])


def _has_fast_bfloat16(device: str) -> bool:
    """Elsewhere bfloat16 is emulated, and much slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
