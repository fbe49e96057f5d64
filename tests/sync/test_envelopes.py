from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.store.mirror import PersonRecord
from edge_runtime.sync import envelopes
from edge_runtime.sync.envelopes import RejectedError
from edge_runtime.sync.messages import Head, Hello, Reply, Report

SECRET, HELLO = bytes(32), Hello(bytes(range(32)))
VERIFYING = envelopes.signing_key(SECRET).public_key().public_bytes_raw()
anything = st.recursive(
    st.none() | st.integers(-9, 2**40) | st.text(max_size=5) | st.binary(max_size=40),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


def receive(payload, topic="a"):
    return envelopes.receive(VERIFYING, partial(envelopes.site_key, SECRET), topic, payload, Hello)


@given(st.data())
def test_no_byte_can_be_changed_or_cut(data):
    payload = envelopes.broadcast(SECRET, 3, "a", HELLO)
    place, flip = data.draw(st.integers(0, len(payload) - 1)), data.draw(st.integers(1, 255))
    assert receive(payload) == HELLO
    for spoilt in (
        payload[:place],
        payload[:place] + bytes([payload[place] ^ flip]) + payload[place + 1 :],
    ):
        with pytest.raises(RejectedError):
            receive(spoilt)


def test_a_message_belongs_to_its_topic():
    with pytest.raises(RejectedError):
        receive(envelopes.broadcast(SECRET, 0, "a", HELLO), "b")


def test_a_follower_has_the_key_but_cannot_sign():
    body = bytes(4) + envelopes.seal(envelopes.site_key(SECRET, 0), "a", HELLO)
    with pytest.raises(RejectedError, match="did not sign"):
        receive(envelopes.signing_key(b"another").sign(body) + body)


@given(st.sampled_from([Head, Hello, Reply, Report, PersonRecord]), st.data())
def test_what_a_member_seals_is_read_as_its_kind_or_rejected(kind, data):
    fields = data.draw(st.dictionaries(st.sampled_from(kind.__struct_fields__), anything))
    with suppress(RejectedError):
        assert isinstance(
            envelopes.unseal(SECRET, "a", envelopes.seal(SECRET, "a", fields), kind), kind
        )
