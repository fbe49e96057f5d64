"""Array conventions, stated once.

An image is `uint8` and grey, (height, width); for a modality that asks for colour it may also be
RGB, (height, width, 3). A point is a complex number `x + iy` in pixels, with y downwards and pixel
centres on integers, so that turning and scaling are one multiplication.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[Any]
Arrays: TypeAlias = Mapping[str, Array]
