"""What the two palm networks are asked to get right."""

import torch
from torch import Tensor
from torch.nn import functional

from edge_export.training.loop import Tensors
from edge_runtime.modalities.palm import locate
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.template import SPINS

PALM_RADIUS = 0.55  # spans around the palm's centre whose cells count as on it
TEMPERATURE = 0.06


def locator_losses(outputs: Tensors, batch: Tensors) -> Tensors:
    landmarks = batch["landmarks"][..., None, None] / locate.CELL
    cells = torch.tensor(locate.CELLS) / locate.CELL
    left, _, right, wrist = landmarks.unbind(1)
    span = (right - left).abs()
    distance = (cells - (left + right) / 4 - wrist / 2).abs()
    is_hand = (batch["side"] != 0)[:, None, None]
    on_palm = is_hand & (distance < (PALM_RADIUS * span).clamp(min=0.8))
    voters = is_hand & (distance < (locate.VOTING_RADIUS * span).clamp(min=1.5))
    share = voters / voters.sum((1, 2), keepdim=True).clamp(min=1) / is_hand.sum()

    votes = cells + torch.complex(outputs["votes"][:, 0::2], outputs["votes"][:, 1::2])
    error = ((votes - landmarks).abs().square() + 1e-4).sqrt()
    laplace = error * (-outputs["doubt"]).exp() + outputs["doubt"]
    # The device averages the votes by confidence, so that average is trained too.
    trust = (-locate.TRUST * outputs["doubt"]).masked_fill(~voters[:, None], -1e4)
    agreed = ((votes - landmarks) * trust.flatten(2).softmax(2).view_as(trust)).sum((2, 3))
    agreed_error = (agreed.abs() / span[:, 0] + 0.02).log().mean(1)
    is_right = (batch["side"] > 0).float()[:, None, None].expand_as(share)
    logistic = functional.binary_cross_entropy_with_logits
    return {
        "palm": 10 * logistic(outputs["palm"][:, 0], on_palm.float()),
        "side": logistic(outputs["palm"][:, 1], is_right, share, reduction="sum"),
        "votes": (laplace.mean(1) * share).sum(),
        "landmarks": 0.5 * agreed_error[is_hand.flatten()].mean(),
    }


def descriptor_losses(outputs: Tensors, batch: Tensors) -> Tensors:
    """A place on a palm must resemble itself on another day more than any other place."""
    motion, palms = batch["motion"], 2 * len(batch["motion"])
    fine = _corresponding(_levelled(outputs["fine"][:palms]), motion, 0.5, torch.tensor(SPINS))
    coarse = _corresponding(_levelled(outputs["coarse"][:palms]), motion, slack=2.5)
    keys = [maps[..., 1::2, 1::2] for maps in coarse]
    verdict = outputs["verdict"].mean((2, 3))
    dirt = outputs["dirt"][:palms].mean((1, 2, 3))
    false_likeness = _false_likeness(outputs["fine"][:palms], batch["is_dirty"][:palms])
    return {
        "fine": _contrast(*_similarities(*fine, side=3, step=4)),
        "margin": _margin(*_similarities(*fine, side=6, step=5)),
        "coarse": 0.5 * _contrast(*_similarities(*keys, side=2, step=2)),
        "verdict": functional.cross_entropy(verdict, batch["verdict"], label_smoothing=0.02),
        "dirt": 20 * functional.smooth_l1_loss(dirt, false_likeness, beta=0.05),
    }


@torch.no_grad()
def _false_likeness(fine: Tensor, is_dirty: Tensor) -> Tensor:
    """How much better a dirty view correlates with other dirty palms than with clean ones."""
    detail = _levelled(fine - functional.avg_pool2d(fine, 3, 1, 1, count_include_pad=False))
    views = functional.normalize(detail.flatten(1), dim=1)
    is_other = 1 - torch.eye(len(views) // 2).repeat(2, 2)
    dirty, clean = (functional.normalize(is_other * kind, 1) for kind in (is_dirty, ~is_dirty))
    return (views @ views.T * (dirty - clean)).sum(1) * is_dirty


def _levelled(maps: Tensor) -> Tensor:
    """Without its mean, a map cannot tell palms apart by their sensor or their light."""
    maps = maps - maps.mean((2, 3), keepdim=True)
    lengths = (maps.square().sum(1, keepdim=True) + 1e-6).sqrt()
    return maps / (lengths + 0.5 * lengths.mean((2, 3), keepdim=True))


def _corresponding(
    maps: Tensor, motion: Tensor, slack: float, spins: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """The first maps, the second aligned to them within `slack` pixels, and where both exist."""
    pairs, side = len(motion), maps.shape[-1]
    first, second = maps[:pairs], maps[pairs:]
    # Padded, strided convolutions centre cell i on pixel i * stride.
    stride = CROP_SIZE // side
    axis = torch.arange(side) * stride - (CROP_SIZE - 1) / 2
    points = axis + 1j * axis[:, None]
    turn, squeeze, shift = motion[:, :, None, None].unbind(1)
    misalignment = slack * 2**0.5 * torch.randn_like(shift)
    moved = turn * points + squeeze * points.conj() + shift + misalignment
    grid = (torch.view_as_real(moved) - axis[0]) / (axis[-1] - axis[0]) * 2 - 1
    second = functional.grid_sample(second, grid, align_corners=True)
    if spins is not None:
        vectors = torch.complex(second[:, 0::2], second[:, 1::2])
        vectors = vectors * torch.exp(-1j * spins[:, None, None] * turn.angle()[:, None])
        second = torch.stack([vectors.real, vectors.imag], 2).flatten(1, 2)
    return first, second, (grid.abs().amax(-1) <= 1).float()[:, None]


def _similarities(
    first: Tensor, second: Tensor, inside: Tensor, *, side: int, step: int
) -> tuple[Tensor, Tensor]:
    """Each patch's cosine with its counterpart, and with all its rivals (0 where not a rival).

    Patches of other first views are rivals too, for they share the window and the anatomy.
    """

    def patches(maps: Tensor) -> Tensor:
        windows = maps.unfold(2, side, step).unfold(3, side, step)
        return windows.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(0, 2)

    kept = patches(inside).mean(1) > 0.8
    first, second = (functional.normalize(patches(maps)[kept], dim=1) for maps in (first, second))
    is_rival = 1 - torch.eye(len(first)).repeat(1, 2)
    return (first * second).sum(1), first @ torch.cat([second, first]).T * is_rival


def _contrast(own: Tensor, rivals: Tensor) -> Tensor:
    """InfoNCE, which works hardest on the nearest rivals."""
    return functional.softplus((rivals / TEMPERATURE).logsumexp(1) - own / TEMPERATURE).mean()


def _margin(own: Tensor, rivals: Tensor) -> Tensor:
    """The ratio of chance to true likeness, which goes on improving when InfoNCE is satisfied."""
    chance = rivals.square().square().mean() ** 0.25
    return 1.25 * (chance.log() - (functional.softplus(own, 10) + 0.1).log().mean())
