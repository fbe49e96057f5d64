"""Named arrays as bytes: a MessagePack map from each name to its dtype, shape and data."""

import msgspec
import numpy as np

from edge_runtime.domain.arrays import Arrays

_DECODER = msgspec.msgpack.Decoder(dict[str, tuple[str, tuple[int, ...], bytes]])


def pack(arrays: Arrays) -> bytes:
    return msgspec.msgpack.encode(
        {name: (array.dtype.str, array.shape, array.tobytes()) for name, array in arrays.items()}
    )


def unpack(packed: bytes) -> Arrays:
    return {
        name: np.frombuffer(data, dtype).reshape(shape)
        for name, (dtype, shape, data) in _DECODER.decode(packed).items()
    }
