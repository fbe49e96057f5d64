import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.domain.keys import Keys


@given(st.lists(st.tuples(st.sampled_from(["add", "remove", "read"]), st.integers(0, 99))))
def test_the_signs_follow_the_keys_through_any_changes(steps):
    keys, expected, rng = Keys(), [], np.random.default_rng(0)
    for step, number in [("add", 1), *steps, ("read", 0)]:
        if step == "add":
            for key in rng.integers(-127, 128, (number, 20), np.int8):
                keys.append(key)
                expected.append(key.tolist())
        elif step == "remove" and len(expected) > 1:
            keys.remove(row := number % len(expected))
            expected[row] = expected[-1]
            expected.pop()
        elif step == "read":
            assert keys.values.tolist() == expected
            assert (np.unpackbits(keys.signs, axis=1)[:, :20] == (keys.values > 0)).all()
