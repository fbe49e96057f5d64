"""Synthetic objects on a turntable."""

import cv2
import numpy as np


def view(thing, degrees):
    rng, canvas = np.random.default_rng(thing), np.full((64, 64), 30, np.uint8)
    for _ in range(7):
        reach, turn, height, width, tall, shade = rng.uniform(
            (4, 0, 12, 3, 3, 80), (20, 7, 52, 10, 12, 255)
        )
        middle = 32 + reach * np.cos(turn + np.radians(degrees)), height
        cv2.ellipse(canvas, (middle, (2 * width, 2 * tall), 50 * turn), (shade,), -1, cv2.LINE_AA)
    return canvas


def views(thing, start=0, count=30):
    return [view(thing, start + 360 * step / count) for step in range(count)]


def write_video(path, frames):
    first = frames[0]
    video = cv2.VideoWriter(
        str(path), cv2.VideoWriter.fourcc(*"FFV1"), 25, first.shape[1::-1], first.ndim == 3
    )
    for frame in frames:
        video.write(frame)
    video.release()
    return path
