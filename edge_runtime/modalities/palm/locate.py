"""Find the finger valleys and the wrist: first in the whole frame, then with the hand upright."""

import cmath
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Arrays, Image
from edge_runtime.inference.engines import Engine
from edge_runtime.modalities.geometry import Pyramid, Square

VIEW_SIZE = 96
VIEW_SPANS = 4.0  # a later look takes in the palm, the wrist and half of the fingers
VIEW_DROP = 0.77  # spans from the valleys to the middle of that look
CELL = 8
LANDMARKS = 4
VOTING_RADIUS = 1.5  # spans from the palm's centre within which cells are trained to vote
TRUST = 3  # a vote counts as its expected error to this negative power
PALM_LENGTH = 2.2  # spans from the valleys to the wrist, on an average hand

STEP_BACK = 1.4  # brings a hand that fills the frame to a size that the network knows well
MOST_CLOSE_UPS = 3
SETTLED = 0.1  # of a view's side: the next look would be much the same

# Logits. A real hand convinces from afar and from close by; a chance likeness seldom does both.
GLIMPSE = -0.5
LIKELY = 2.5
CERTAINTY = 3.8
JOINT_CERTAINTY = 7.0
OBVIOUS = 5.0  # from afar: the close-up then need only not deny it, as deep folds puzzle it

_AXIS = np.arange(VIEW_SIZE // CELL) * CELL + (CELL - 1) / 2
CELLS = (_AXIS + 1j * _AXIS[:, None]).astype(np.complex64)
_ROOT = np.sqrt(np.arange(256, dtype=np.float32))


@dataclass(frozen=True)
class Sighting:
    landmarks: Array  # with the fingers up: left, middle and right valley, then the wrist
    confidence: float
    side: str
    is_confirmed: bool = False

    def square(self, spans: float, drop: float) -> Square:
        """An upright square `spans` wide, whose centre lies `drop` spans below the valleys.

        The valleys give the origin, as in the tangent method. Their distance changes as the hand
        spreads or rolls, so the turn comes from the wrist, and the size from both.
        """
        left, _, right, wrist = self.landmarks.tolist()
        origin = (left + right) / 2
        along = (wrist - origin) / (PALM_LENGTH * 1j)
        span = cmath.rect(max(1, math.sqrt(abs(along * (right - left)))), cmath.phase(along))
        return Square(origin + span * drop * 1j, span * spans)


def locate(network: Engine, frame: Pyramid) -> Sighting | None:
    """Try the whole frame and, if a hand was only glimpsed, step back: it may be very close.

    A likely hand that no close-up confirms is returned as it was first seen, unconfirmed.
    """
    whole, likely = frame.centred(max(frame.shape)), None
    for view in (whole, whole.grown(STEP_BACK)):
        outputs = _look(network, frame, view)
        if outputs["palm"][..., 0].max() < GLIMPSE:
            break
        first = _decode(outputs, view)
        last = _settle(network, frame, first)
        if _confirms(last, first):
            return replace(last, is_confirmed=True)
        likely = likely or (first if first.confidence >= LIKELY else None)
    return likely


def standardise(view: Image) -> Array:
    """The network's input: shadows lifted, then brought to zero mean and about unit variance."""
    root = cv2.LUT(view, _ROOT)
    mean, deviation = (value.item() for value in cv2.meanStdDev(root))
    return ((root - mean) / (deviation + 0.3)).clip(-4, 4)


def _settle(network: Engine, frame: Pyramid, sighting: Sighting) -> Sighting:
    """Look closely at where the hand was last seen, until it stays there."""
    view = sighting.square(VIEW_SPANS, VIEW_DROP)
    for _ in range(MOST_CLOSE_UPS):
        sighting = _decode(_look(network, frame, view), view)
        looked, view = view, sighting.square(VIEW_SPANS, VIEW_DROP)
        moves = map(complex.__sub__, view.corners(), looked.corners())
        if max(map(abs, moves)) < SETTLED * abs(view.edge):
            break
    return sighting


def _confirms(last: Sighting, first: Sighting) -> bool:
    is_same_size = 0.5 < abs(last.square(1, 0).edge / first.square(1, 0).edge) < 2
    is_certain = last.confidence >= max(CERTAINTY, JOINT_CERTAINTY - first.confidence)
    was_obvious = first.confidence >= OBVIOUS and last.confidence >= GLIMPSE
    return is_same_size and (is_certain or was_obvious)


def _look(network: Engine, frame: Pyramid, view: Square) -> Arrays:
    return network(standardise(frame.view(view, VIEW_SIZE))[..., None])


def _decode(outputs: Arrays, square: Square) -> Sighting:
    on_palm, on_right = outputs["palm"].reshape(-1, 2).T
    cells = CELLS.reshape(-1, 1)
    votes = cells + CELL * outputs["votes"].reshape(-1, 2 * LANDMARKS).view(np.complex64)

    # Only cells around the surest one vote, so that a second hand in view has no say.
    surest = on_palm.argmax()
    left, _, right, wrist = votes[surest].tolist()
    radius = max(0.85 * VOTING_RADIUS * abs(right - left), 1.5 * CELL)
    distance = np.abs(cells - ((left + right) / 4 + wrist / 2))
    weights = np.exp(-TRUST * outputs["doubt"].reshape(-1, LANDMARKS))
    weights *= distance <= max(radius, distance[surest, 0])
    weights /= np.einsum("cl->l", weights)
    return Sighting(
        square.to_frame(np.einsum("cl,cl->l", weights, votes), VIEW_SIZE),
        float(on_palm[surest]),
        "right" if sum((on_right @ weights).tolist()) > 0 else "left",
    )
