"""Turn the descriptor network's maps into a template.

The detail holds `coarse` (16x16x8) and `fine` (32x32x8) as `int8`, the latter's `smoothness`,
the sample's `placement`, the network's estimate of `dirt`, and whether the palm was `located`.
The key is every other cell of `coarse`.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.domain.modality import Sample, Template

COARSE_SIDE = 16
COARSE_CHANNELS = 8
FINE_SIDE = 32
FINE_CHANNELS = 8
KEY_CELLS = np.s_[1::2, 1::2]

# The fine channels are four plane vectors, trained to turn this many times as fast as the palm.
SPINS = (0, 1, 2, 2)

# In cells. What is broader than this is anatomy and lighting, which strangers share.
COARSE_DETAIL = 2.0
FINE_DETAIL = 1.0


def make_template(maps: Arrays, sample: Sample) -> Template:
    coarse = _whiten(maps["coarse"], COARSE_DETAIL, damping=0.1)
    fine = _whiten(maps["fine"], FINE_DETAIL, damping=1.0)
    detail = {
        "coarse": coarse,
        "fine": fine,
        "smoothness": _smoothness(fine),
        "placement": sample.arrays["placement"],
        "dirt": np.asarray(cv2.mean(maps["dirt"])[0], np.float32),
        "located": np.asarray("landmarks" in sample.arrays),
    }
    return Template(coarse[KEY_CELLS].ravel(), detail)


def each(templates: Sequence[Template], name: str) -> Array:
    """One array of the detail from every template, stacked."""
    return np.array([template.detail[name] for template in templates])


def _whiten(cells: Array, sigma: float, damping: float) -> Array:
    """Keep the fine structure, and even out the cells' lengths so that no crease dominates."""
    cells = cells - cv2.GaussianBlur(cells, (0, 0), sigma)
    lengths = np.sqrt(np.einsum("yxc,yxc->yx", cells, cells))
    lengths += damping * cv2.mean(lengths)[0] + 1e-6
    return np.asarray(np.rint(cells * (127 / lengths)[..., None]), np.int8)


def _smoothness(fine: Array) -> Array:
    """The correlation between neighbouring cells."""
    cells = fine.astype(np.float32).ravel()
    across, down = FINE_CHANNELS, FINE_CHANNELS * FINE_SIDE
    neighbours = cells[across:] @ cells[:-across] + cells[down:] @ cells[:-down]
    return np.asarray(neighbours / (2 * cells @ cells + 1), np.float32)
