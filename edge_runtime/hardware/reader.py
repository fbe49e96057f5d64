"""A card reader or keypad that acts as a USB keyboard, read from its Linux input device."""

import errno
import fcntl
import struct
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

INPUT_EVENT = struct.Struct("llHHi")  # seconds, microseconds, type, code, value
KEY, PRESSED = 1, 1
EVIOCGRAB = 0x40044590
CHARACTERS = {
    **dict(zip(range(2, 12), "1234567890", strict=True)),
    **dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), "0123456789", strict=True)),
    **dict(zip((30, 48, 46, 32, 18, 33), "ABCDEF", strict=True)),
}
ENTER, ESCAPE, BACKSPACE = (28, 96), 1, 14

CARD_PACE = 0.06  # seconds between keys, on average: no finger keeps that up
FORGET_AFTER = 5.0  # seconds: what someone left half typed is not the start of the next entry
STALE_AFTER = 2.0  # an entry that waited this long to be read must not open a door now
LONGEST = 64


@dataclass(frozen=True)
class Entry:
    digits: str
    may_be_card: bool


def entries(device: str, opened: Callable[[], object]) -> Iterator[Entry]:
    """Each line typed. It ends, or raises OSError, when the device is unplugged."""
    with open(device, "rb", buffering=0) as file:
        try:
            fcntl.ioctl(file, EVIOCGRAB, 1)  # or PINs would also be typed at the login prompt
        except OSError as error:
            if error.errno != errno.ENOTTY:
                raise
        opened()
        keys: list[tuple[str, float]] = []
        while packet := file.read(INPUT_EVENT.size):
            seconds, microseconds, kind, code, value = INPUT_EVENT.unpack(packet)
            if (kind, value) != (KEY, PRESSED):
                continue
            moment = seconds + microseconds / 1e6
            if code == ESCAPE or (keys and abs(moment - keys[-1][1]) > FORGET_AFTER):
                keys = []
            if code in CHARACTERS:
                keys = [*keys[-LONGEST:], (CHARACTERS[code], moment)]
            elif code == BACKSPACE:
                keys = keys[:-1]
            elif code in ENTER and keys:
                if time.time() - moment < STALE_AFTER:
                    is_fast = moment - keys[0][1] < CARD_PACE * len(keys)
                    yield Entry("".join(key for key, _ in keys), is_fast)
                keys = []
