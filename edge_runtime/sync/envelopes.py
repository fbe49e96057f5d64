"""Keys, and the envelopes that keep the broker from reading, forging or misdirecting a message."""

import hashlib
import os
from collections.abc import Callable
from typing import TypeVar

import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from edge_runtime.domain.errors import SiteError

Message = TypeVar("Message", bound=msgspec.Struct)

FORMAT = b"\x01"
NONCE, SIGNATURE, KEY_NUMBER, DIGEST = 12, 64, 4, 16  # bytes


class RejectedError(SiteError):
    """A message is forged, damaged, from another site or from a newer edgeid."""


def derived(secret: bytes, purpose: str) -> bytes:
    return HKDF(SHA256(), 32, None, f"edgeid site {purpose}".encode()).derive(secret)


def site_key(secret: bytes, number: int) -> bytes:
    """Only the primary can derive the next, and one that is restored can derive them all."""
    return derived(secret, f"key {number}")


def signing_key(secret: bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(derived(secret, "signing"))


def exchange_key(secret: bytes) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(derived(secret, "exchange"))


def link_key(secret: bytes, theirs: bytes) -> bytes:
    """Known to the primary and one follower, and to nobody who holds that one's invitation."""
    try:
        shared = exchange_key(secret).exchange(X25519PublicKey.from_public_bytes(theirs))
    except ValueError as error:
        raise RejectedError("That is no public key.") from error
    return derived(shared, "link")


def digest_of(message: msgspec.Struct) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(message)).digest()[:DIGEST]


def seal(key: bytes, topic: str, message: msgspec.Struct) -> bytes:
    """ChaCha20, since a Pi 4 has no AES in hardware."""
    nonce, plain = os.urandom(NONCE), msgspec.msgpack.encode(message)
    return FORMAT + nonce + ChaCha20Poly1305(key).encrypt(nonce, plain, topic.encode())


def unseal(key: bytes, topic: str, sealed: bytes, kind: type[Message]) -> Message:
    version, nonce, secret = sealed[:1], sealed[1 : 1 + NONCE], sealed[1 + NONCE :]
    try:
        if version != FORMAT:
            raise ValueError("its format is unknown")
        plain = ChaCha20Poly1305(key).decrypt(nonce, secret, topic.encode())
        return msgspec.msgpack.decode(plain, type=kind)
    except (InvalidTag, ValueError, msgspec.DecodeError) as error:
        raise RejectedError(f"{topic}: {error or 'it is forged or damaged'}.") from error


def broadcast(secret: bytes, number: int, topic: str, message: msgspec.Struct) -> bytes:
    """Signed as well, because every follower has the key."""
    body = number.to_bytes(KEY_NUMBER) + seal(site_key(secret, number), topic, message)
    return signing_key(secret).sign(body) + body


def receive(
    verifying_key: bytes,
    key_for: Callable[[int], bytes],
    topic: str,
    payload: bytes,
    kind: type[Message],
) -> Message:
    signature, body = payload[:SIGNATURE], payload[SIGNATURE:]
    try:
        Ed25519PublicKey.from_public_bytes(verifying_key).verify(signature, body)
    except InvalidSignature as error:
        raise RejectedError(f"{topic}: the primary did not sign it.") from error
    return unseal(key_for(int.from_bytes(body[:KEY_NUMBER])), topic, body[KEY_NUMBER:], kind)
