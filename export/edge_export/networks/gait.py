"""LFE-MGPA (Zhao and Huo, 2024): a network for each silhouette, and one for the set of them."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_export.networks.blocks import SQUEEZE, SqueezeExcitation

Convolution = Literal["sconv", "fconv", "plain"]
Pooling = Literal["max", "median", "union"]
Pipeline = Literal["mgpa", "mgp", "none"]

# SConv's strips are the head, the trunk, the hips and the legs.
STRIPS: dict[Convolution, tuple[int, ...]] = {
    "sconv": (1, 2, 1, 2),
    "fconv": (1, 1, 1, 1),
    "plain": (1,),
}
PYRAMID = (1, 2, 4, 8, 16)  # strips at each level


@dataclass(frozen=True)
class Shape:
    width: int = 32  # channels of the first stage; they double at each of the next two
    height: int = 64  # of a silhouette
    convolution: Convolution = "sconv"
    pooling: Pooling = "max"
    pipeline: Pipeline = "mgpa"

    @property
    def channels(self) -> list[int]:
        return [self.width, 2 * self.width, 4 * self.width]

    @property
    def strips(self) -> int:
        return sum(PYRAMID) * (1 if self.pipeline == "none" else 2)

    @property
    def features(self) -> int:
        """Of each strip."""
        return 2 * self.width


class StripConvolution(nn.Module):
    """One 3x3 kernel, over horizontal strips that cannot see each other."""

    def __init__(self, inputs: int, outputs: int, shape: Shape) -> None:
        super().__init__()
        shares = STRIPS[shape.convolution]
        self.cuts = [end / sum(shares) for end in accumulate(shares[:-1])]
        self.convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        ends = [0, *(round(cut * maps.shape[2]) for cut in self.cuts), maps.shape[2]]
        strips = torch.split(maps, [end - start for start, end in pairwise(ends)], dim=2)
        joined = torch.cat([self.convolution(strip) for strip in strips], dim=2)
        return functional.relu(self.norm(joined), inplace=True)


def later_stages(shape: Shape) -> nn.ModuleList:
    first, second, third = shape.channels
    return nn.ModuleList(
        [
            nn.Sequential(
                StripConvolution(first, second, shape), StripConvolution(second, second, shape)
            ),
            StripConvolution(second, third, shape),
        ]
    )


class LocalFeatures(nn.Module):
    """The LFE: from silhouettes to the maps of its three stages, at a quarter of the size."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.first = nn.Sequential(
            nn.PixelUnshuffle(2),
            nn.Conv2d(4, shape.width, 3, padding=1, bias=False),
            nn.BatchNorm2d(shape.width),
            nn.ReLU(inplace=True),
            StripConvolution(shape.width, shape.width, shape),
            nn.MaxPool2d(2),
        )
        self.later = later_stages(shape)

    def forward(self, silhouettes: Tensor) -> list[Tensor]:
        stages = [self.first(silhouettes)]
        for stage in self.later:
            stages.append(stage(stages[-1]))
        return stages


class SetPooling(nn.Module):
    def __init__(self, channels: int, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        self.mix = nn.Conv2d(2 * channels, channels, 1) if pooling == "union" else nn.Identity()

    def forward(self, maps: Tensor, frames: int) -> Tensor:
        sets = torch.unflatten(maps.permute(0, 2, 3, 1), 0, (-1, frames))  # channels last
        pooled = [] if self.pooling == "median" else [_maximum(sets)]
        pooled += [] if self.pooling == "max" else [sets.median(1).values]
        mixed: Tensor = self.mix(torch.cat(pooled, dim=3).permute(0, 3, 1, 2))
        return mixed


def _maximum(sets: Tensor) -> Tensor:
    """Over axis 1. As a pooling, it trains several times as fast as `amax` does."""
    rows = sets.flatten(0, 1).flatten(1, 2)[None].permute(0, 3, 1, 2)
    pooled = functional.max_pool2d(rows, (sets.shape[1], 1))
    return pooled.permute(0, 2, 3, 1).reshape(sets[:, 0].shape)


class SetHead(nn.Module):
    """The global pipeline and the pyramid: from the pooled stages to a vector for each strip."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stages = nn.ModuleList() if shape.pipeline == "none" else later_stages(shape)
        attention = SqueezeExcitation if shape.pipeline == "mgpa" else nn.Identity
        self.attention = nn.ModuleList(attention(one, one // SQUEEZE) for one in shape.channels[1:])
        inputs = shape.channels[-1]
        self.mapping = nn.Parameter(torch.randn(shape.strips, inputs, shape.features) / inputs**0.5)
        self.neck = nn.BatchNorm1d(shape.strips * shape.features)

    def forward(self, stages: list[Tensor]) -> Tensor:
        fused = stages[0]
        for stage, attention, local in zip(self.stages, self.attention, stages[1:], strict=False):
            fused = attention(stage(fused) + local)
        maps = [stages[-1], fused] if self.stages else [stages[-1]]
        strips = torch.cat([_pyramid(one) for one in maps], dim=2)
        vectors = torch.einsum("bcs,scf->bsf", strips, self.mapping)
        standard: Tensor = self.neck(vectors.flatten(1))
        return standard.view_as(vectors)


def _pyramid(maps: Tensor) -> Tensor:
    """The mean plus the maximum of each strip of each level."""
    means, maxima = maps.mean(3), maps.amax(3)
    levels = [
        torch.unflatten(means, 2, (count, -1)).mean(3)
        + torch.unflatten(maxima, 2, (count, -1)).amax(3)
        for count in PYRAMID
    ]
    return torch.cat(levels, dim=2)


class GaitNetwork(nn.Module):
    """Takes (walks, frames, height, width). The classes and their centres serve training only."""

    def __init__(self, shape: Shape, people: int) -> None:
        super().__init__()
        self.shape = shape
        self.local, self.head = LocalFeatures(shape), SetHead(shape)
        self.pools = nn.ModuleList(SetPooling(count, shape.pooling) for count in shape.channels)
        self.classes = nn.Parameter(0.1 * torch.randn(shape.strips, shape.features, people))
        self.centres = nn.Parameter(torch.zeros(people, shape.strips, shape.features))

    def forward(self, walks: Tensor) -> dict[str, Tensor]:
        frames = walks.flatten(0, 1)[..., None].permute(0, 3, 1, 2)  # channels last
        stages = zip(self.pools, self.local(frames), strict=True)
        vectors = self.head([pool(maps, walks.shape[1]) for pool, maps in stages])
        return {"strips": vectors, "classes": self.classes, "centres": self.centres}


class FrameGraph(nn.Module):
    """What a device runs on each silhouette. It keeps only the maximum of what comes out."""

    def __init__(self, network: GaitNetwork) -> None:
        super().__init__()
        self.local = network.local

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        return {"maps": torch.cat(self.local(image), dim=1)}


class SetGraph(nn.Module):
    """What a device runs once, on that maximum."""

    def __init__(self, network: GaitNetwork) -> None:
        super().__init__()
        self.head, self.channels = network.head, network.shape.channels

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        stages = torch.split(image.permute(0, 3, 1, 2), self.channels, dim=1)
        return {"strips": self.head(list(stages))}
