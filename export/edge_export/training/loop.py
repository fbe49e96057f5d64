"""The training loop: seeded, and resumable from its checkpoint."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from edge_runtime.domain.arrays import Arrays

Tensors = Mapping[str, Tensor]
CHECKPOINT_EVERY = 250  # steps: about half a minute


@dataclass(frozen=True)
class Task:
    """What to learn. Each batch holds the network's input as `image`, and the loss's targets."""

    name: str
    network: nn.Module
    batch: Callable[[Generator], Arrays]
    losses: Callable[[Tensors, Tensors], Tensors]
    steps: int
    learning_rate: float = 4e-3


def train(task: Task, seed: int, checkpoint: Path, progress_row: int = 0) -> None:
    """Each batch is seeded by its step, so a resumed run ends where an unbroken one would."""
    network = task.network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, task.learning_rate, task.steps, pct_start=0.08, cycle_momentum=False
    )
    parts = {"network": network, "optimiser": optimiser, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint, weights_only=True).items():
            parts[name].load_state_dict(state)

    done = schedule.last_epoch
    steps = tqdm(
        range(done, task.steps), task.name, task.steps, initial=done, position=progress_row
    )
    for step in steps:
        arrays = task.batch(np.random.default_rng([seed, step]))
        batch = {name: torch.from_numpy(array) for name, array in arrays.items()}
        with torch.autocast("cpu", torch.bfloat16, enabled=_has_fast_bfloat16()):
            outputs = network(batch["image"].contiguous(memory_format=torch.channels_last))
        losses = task.losses({name: output.float() for name, output in outputs.items()}, batch)
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        schedule.step()
        steps.set_postfix({name: f"{loss.item():.2f}" for name, loss in losses.items()}, False)
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == task.steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(checkpoint)
    network.eval()


def _has_fast_bfloat16() -> bool:
    """Elsewhere bfloat16 is emulated, and much slower than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())
