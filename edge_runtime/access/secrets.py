"""Card numbers and PINs, as they are checked and kept."""

import hashlib
import hmac
import os
import re

from edge_runtime.domain.errors import PersonError

SALT_BYTES = 16


def tidy_card(number: str) -> str:
    tidy = re.sub(r"[\s:]", "", number).upper()
    if not re.fullmatch("[0-9A-F]{1,32}", tidy) or not card_key(tidy):
        is_rounded = re.fullmatch(r"\d[.,]?\d*E\+\d+|\d[.,]\d+E\d+", tidy)
        advice = " A spreadsheet has rounded it: format the column as text." * bool(is_rounded)
        raise PersonError(f"{number[:40]!r} is no card number, as a reader types it.{advice}")
    return tidy


def card_key(number: str) -> str:
    """Readers pad numbers with zeros, and spreadsheets take them away."""
    return number.upper().lstrip("0")


def hash_pin(pin: str) -> bytes:
    if not re.fullmatch("[0-9]{4,12}", pin):
        raise PersonError("A PIN is 4 to 12 digits. In a spreadsheet, format its column as text.")
    return _salted(pin, os.urandom(SALT_BYTES))


def is_pin(typed: str, hashed: bytes) -> bool:
    return hmac.compare_digest(_salted(typed, hashed[:SALT_BYTES]), hashed)


def _salted(pin: str, salt: bytes) -> bytes:
    return salt + hashlib.scrypt(pin.encode(), salt=salt, n=2**12, r=8, p=1, dklen=32)
