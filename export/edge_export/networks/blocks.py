"""The blocks of ShuffleNetV2, MobileNetV3 and EfficientNet, as Luo and Huang (2022) use them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Activation = Callable[[], nn.Module]
SQUEEZE = 4  # squeeze-excitation narrows to this fraction of a block's own width


def convolution(
    inputs: int, outputs: int, activation: Activation, *, kernel: int = 1, stride: int = 1
) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), activation())


def depthwise(channels: int, activation: Activation, stride: int) -> nn.Sequential:
    layer = nn.Conv2d(channels, channels, 3, stride, 1, groups=channels, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(channels), activation())


class SqueezeExcitation(nn.Module):
    """Weighs each channel by what the whole map shows."""

    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.weights = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(channels, squeezed, 1),
            nn.ReLU(),
            nn.Conv2d(squeezed, channels, 1),
            nn.Hardsigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        weights: Tensor = self.weights(maps)
        return maps * weights


class ShuffleBlock(nn.Module):
    """Half of the channels are worked on, then all are interleaved. A stride works on both."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        half = outputs // 2
        self.work = nn.Sequential(
            convolution(inputs if stride > 1 else half, half, nn.ReLU),
            depthwise(half, nn.Identity, stride),
            convolution(half, half, nn.ReLU),
        )
        self.bypass = None
        if stride > 1:
            self.bypass = nn.Sequential(
                depthwise(inputs, nn.Identity, stride), convolution(inputs, half, nn.ReLU)
            )

    def forward(self, maps: Tensor) -> Tensor:
        kept, rest = (self.bypass(maps), maps) if self.bypass else maps.chunk(2, dim=1)
        # Interleaved on the last axis, which is where channels lie in training and on the device.
        halves = [half.permute(0, 2, 3, 1) for half in (kept, self.work(rest))]
        return torch.stack(halves, dim=4).flatten(3).permute(0, 3, 1, 2)


class InvertedResidual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + output if input.shape[1:] == output.shape[1:] else output


def mobile_block(inputs: int, outputs: int, stride: int, expansion: int) -> nn.Module:
    """MobileNetV3's block, with the squeeze-excitation last, where the paper puts it."""
    wide = inputs * expansion
    return InvertedResidual(
        convolution(inputs, wide, nn.Hardswish),
        depthwise(wide, nn.Hardswish, stride),
        convolution(wide, outputs, nn.Identity),
        SqueezeExcitation(outputs, outputs // SQUEEZE),
    )


def mbconv_block(inputs: int, outputs: int, stride: int, expansion: int) -> nn.Module:
    """EfficientNet's block: swish, and the squeeze-excitation on the wide maps."""
    wide = inputs * expansion
    return InvertedResidual(
        convolution(inputs, wide, nn.SiLU),
        depthwise(wide, nn.SiLU, stride),
        SqueezeExcitation(wide, inputs // SQUEEZE),
        convolution(wide, outputs, nn.Identity),
    )
