"""PalmNet and its baseline, from Luo and Huang, "A Lightweight Neural Network for Palm Vein
Recognition" (2022). Each takes a grey image of any size and gives an embedding."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from edge_export.networks.blocks import ShuffleBlock, convolution, mbconv_block, mobile_block

STEM = 24
EMBEDDING = 1024

# The paper's figure with the stages' channels was not to hand. These fit the sizes in its Table 1.
PALMNET_CHANNELS = {0.5: (48, 64, 128), 1.0: (116, 152, 304), 2.0: (244, 320, 640)}
SHUFFLENET_CHANNELS = {0.5: (48, 96, 192), 1.0: (116, 232, 464), 2.0: (244, 488, 976)}

Block = Callable[[int, int, int], nn.Module]


def palmnet(
    width: float = 0.5, blocks: tuple[int, int, int] = (2, 4, 1), expansion: int = 3
) -> nn.Module:
    kinds: list[Block] = [
        ShuffleBlock,
        partial(mobile_block, expansion=expansion),
        partial(mbconv_block, expansion=expansion),
    ]
    return _staged(kinds, PALMNET_CHANNELS[width], blocks)


def shufflenet(width: float = 0.5) -> nn.Module:
    """ShuffleNetV2."""
    return _staged([ShuffleBlock] * 3, SHUFFLENET_CHANNELS[width], (4, 8, 4))


class Classifier(nn.Module):
    """An embedding network with the layer that names the training people. Export drops that."""

    def __init__(self, body: nn.Module, classes: int) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Linear(EMBEDDING, classes)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        embedding = self.body(image)
        return {"embedding": embedding, "logits": self.head(embedding)}


def _staged(kinds: list[Block], channels: tuple[int, ...], blocks: tuple[int, ...]) -> nn.Module:
    layers = [convolution(1, STEM, nn.ReLU, kernel=3, stride=2), nn.MaxPool2d(3, 2, 1)]
    inputs = STEM
    for kind, outputs, count in zip(kinds, channels, blocks, strict=True):
        layers += [kind(inputs, outputs, 2), *(kind(outputs, outputs, 1) for _ in range(count - 1))]
        inputs = outputs
    return nn.Sequential(
        *layers, convolution(inputs, EMBEDDING, nn.ReLU), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    )
