"""The two palm networks. Both are plain convolutions, which quantise best and train fastest."""

from torch import Tensor, nn
from torch.nn import functional

from edge_runtime.modalities.palm.locate import LANDMARKS
from edge_runtime.modalities.palm.template import COARSE_CHANNELS, FINE_CHANNELS


def stage(inputs: int, *widths: int, stride: int = 2, kernel: int = 3) -> nn.Sequential:
    """Convolutions with batch norm and ReLU, of which the first has the stride."""
    layers: list[nn.Module] = []
    for width in widths:
        convolution = nn.Conv2d(inputs, width, kernel, stride, kernel // 2, bias=False)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        inputs, stride = width, 1
    return nn.Sequential(*layers)


class Locator(nn.Module):
    """Each 8-pixel cell of a view says whether it is on a palm, and votes for the landmarks."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(stage(1, 16), stage(16, 32, 32), stage(32, 64, 64))
        self.far = nn.Sequential(stage(64, 72, 72, 72), stage(72, 64, stride=1, kernel=1))
        self.merge = stage(64, 64, stride=1)
        self.palm = nn.Conv2d(64, 2, 1)  # logits: on a palm, on a right hand
        self.votes = nn.Conv2d(64, 2 * LANDMARKS, 1)  # x, y offsets in cells
        self.doubt = nn.Conv2d(64, LANDMARKS, 1)  # log of each vote's expected error

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        near = self.near(image)
        cells = self.merge(near + functional.interpolate(self.far(near), scale_factor=2))
        return {"palm": self.palm(cells), "votes": self.votes(cells), "doubt": self.doubt(cells)}


class Descriptor(nn.Module):
    """A coarse map to align two crops by, a fine map to score them by, and a verdict on quality."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(stage(1, 16, kernel=5), stage(16, 32, 32))
        self.far = stage(32, 64, 64, 64)
        self.context = stage(64, 32, stride=1, kernel=1)
        self.fine = nn.Sequential(stage(32, 32, stride=1), nn.Conv2d(32, FINE_CHANNELS, 1))
        self.coarse = nn.Conv2d(64, COARSE_CHANNELS, 3, padding=1)
        self.relief = nn.Sequential(stage(2, 8), stage(8, 16), stage(16, 24))
        self.gist = stage(64, 24, stride=1, kernel=1)
        self.quality = stage(24, 32, 32)
        self.verdict = nn.Conv2d(32, 3, 1)  # logits: a sharp palm, a blurred palm, no palm
        self.dirt = nn.Conv2d(32, 1, 1)  # how well a stranger would correlate through this window

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        near = self.near(image[:, :1])
        far = self.far(near)
        fine = self.fine(near + functional.interpolate(self.context(far), scale_factor=2))
        quality = self.quality(self.relief(image) + self.gist(far))
        return {
            "fine": fine,
            "coarse": self.coarse(far),
            "verdict": self.verdict(quality),
            "dirt": self.dirt(quality),
        }
