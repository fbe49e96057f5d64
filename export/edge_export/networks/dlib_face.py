"""dlib's face ResNet (Davis King, public domain) in PyTorch, and a reader for its weights."""

import io
import re
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

CHIP = 150
MEAN, STD = (122.782, 117.001, 104.298), (256.0,) * 3
STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))  # channels, and blocks
LAYER_NAMES = re.compile(b"\x01\x05con_4|\x01\x07affine_|\x01\x04fc_2")


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, halves: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, 1 + halves, 1 - halves)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.halves = halves

    def forward(self, maps: Tensor) -> Tensor:
        work: Tensor = self.second(self.first(maps).relu())
        if self.halves:  # dlib adds maps of unequal sizes as if both went on in zeros
            maps = functional.avg_pool2d(maps, 2)
            if wider := work.shape[1] - maps.shape[1]:
                maps = functional.pad(maps, (0, 0, 0, 0, 0, wider))
            if short := maps.shape[2] - work.shape[2]:
                work = functional.pad(work, (0, short, 0, short))
        return (work + maps).relu()


class DlibFace(nn.Sequential):
    def __init__(self, weights: bytes) -> None:
        inputs, blocks = STAGES[0][0], []
        for stage, (outputs, count) in enumerate(STAGES):
            for number in range(count):
                blocks.append(Block(inputs, outputs, halves=stage > 0 and number == 0))
                inputs = outputs
        head = nn.Linear(inputs, 128, bias=False)
        stem = nn.Conv2d(3, STAGES[0][0], 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2)
        super().__init__(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)

        tensors = _tensors(weights)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):  # with the affine layer after it folded in
                count = layer.out_channels
                kernel, bias = next(tensors).split([layer.weight.numel(), count])  # type: ignore[no-untyped-call]
                gamma, beta = next(tensors).view(2, count)
                layer.weight.data = kernel.view_as(layer.weight) * gamma.view(-1, 1, 1, 1)
                layer.bias = nn.Parameter(bias * gamma + beta)
        head.weight.data = next(tensors).view(inputs, 128).T.contiguous()


class WithMirror(nn.Module):
    """The mean over a face and its mirror image, which evens out pose and alignment."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> Tensor:
        both: Tensor = self.network(torch.cat([image, image.flip(3)]))
        return both.mean(0, keepdim=True)


def _tensors(weights: bytes) -> Iterator[Tensor]:
    """Each layer's name is followed by a tensor: a version, four lengths, and raw `float32`."""
    file = io.BytesIO(weights)

    def integer() -> int:
        return int.from_bytes(file.read(file.read(1)[0] & 0x0F), "little")

    while name := LAYER_NAMES.search(weights, file.tell()):
        file.seek(name.end())
        if name[0].endswith(b"fc_2"):
            integer(), integer()  # its outputs and its inputs
        _, *shape = (integer() for _ in range(5))
        yield torch.from_numpy(np.frombuffer(file.read(4 * int(np.prod(shape))), "<f4").copy())
