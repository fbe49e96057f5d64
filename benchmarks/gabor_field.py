"""A hand-made stand-in for the descriptor network: the measure of what the network earns."""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Arrays

DIRECTIONS = np.arange(6) * np.pi / 6


def gabor_field(prepared: Array) -> Arrays:
    """Soft line orientation at a fine and a broad scale. It refuses nothing and sees no dirt."""
    enhanced = np.ascontiguousarray(prepared[..., 0])
    narrow, broad = _orientations(enhanced, 3.3, 11), _orientations(enhanced, 6, 20)
    fine = np.zeros((32, 32, 8), np.float32)
    fine[..., [0, 4, 5]] = narrow[::4, ::4]  # channel 0 does not turn; 4 and 5 turn twice
    coarse = np.zeros((16, 16, 8), np.float32)
    coarse[..., :6] = cv2.GaussianBlur(np.dstack([narrow, broad]), (0, 0), 2)[::8, ::8]
    return {"fine": fine, "coarse": coarse, "verdict": np.zeros((1, 1, 3)), "dirt": np.zeros(1)}


def _orientations(image: Array, sigma: float, wavelength: float) -> Array:
    size = (2 * round(3 * sigma) + 1,) * 2
    kernels = (cv2.getGaborKernel(size, sigma, angle, wavelength, 1, 0) for angle in DIRECTIONS)
    responses = np.dstack([cv2.filter2D(image, -1, kernel - kernel.mean()) for kernel in kernels])
    mix = np.stack([np.full(6, 0.7), np.cos(2 * DIRECTIONS), np.sin(2 * DIRECTIONS)], axis=1)
    field = responses @ mix
    lengths = np.linalg.norm(field, axis=2, keepdims=True)
    return (field / (lengths + 0.5 * np.median(lengths))).astype(np.float32)
