"""What picamera2 needs on libcamera's virtual camera, which has no DMA heap or raw stream."""

import contextlib
import mmap
import os
import sys
from unittest.mock import MagicMock


def adapt():
    sys.modules["pykms"] = MagicMock()
    import libcamera
    import picamera2.allocators

    def buffer(luma_bytes):
        descriptor = os.memfd_create("frame")
        os.ftruncate(descriptor, luma_bytes * 3 // 2)
        planes, offset = [], 0
        for length in (luma_bytes, luma_bytes // 4, luma_bytes // 4):
            plane = libcamera.FrameBuffer.Plane()
            plane.fd, plane.offset, plane.length = descriptor, offset, length
            planes.append(plane)
            offset += length
        made = libcamera.FrameBuffer(planes)
        os.close(descriptor)
        return made

    class InMemory(picamera2.allocators.Allocator):
        def __init__(self):
            self.sync = lambda _, frame, __: contextlib.nullcontext(
                mmap.mmap(frame.planes[0].fd, 0)
            )

        def allocate(self, configuration, use_case):
            stream = configuration.at(0)
            size = stream.stride * stream.size.height
            self._buffers = [buffer(size) for _ in range(stream.buffer_count)]

        def buffers(self, stream):
            return self._buffers

    picamera2.picamera2.DmaAllocator = InMemory
    picamera2.Picamera2._get_raw_modes = lambda _: [{"format": "YUV420", "size": (640, 480)}]


if "edge_runtime.cli.recognition" in sys.orig_argv:
    adapt()
