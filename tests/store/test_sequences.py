"""Whatever is done in whatever order, the store, a running gallery and a mirror agree."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from edge_runtime import EdgeIdError, Recognizer
from edge_runtime.operations import people
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror
from objects import views

steps = st.tuples(
    st.sampled_from(["enrol", "add", "replace", "remove", "card", "reopen"]), st.integers(0, 3)
)
VIEWS = [views(thing, count=12) for thing in range(4)]


@settings(max_examples=15)
@given(st.lists(steps, min_size=4, max_size=14))
def test_any_sequence_of_changes(sequence):
    with ExitStack() as stack:
        home, samples, holder = Path(stack.enter_context(TemporaryDirectory())), {}, None
        writer, reader = (
            stack.enter_context(Recognizer.open(home, model="image-set")) for _ in "wr"
        )
        copy = Mirror(stack.enter_context(closing(Database(home / "copy", create=True))))
        writer.registry(create=True)
        for step, thing in sequence:
            name = str(thing)
            with suppress(EdgeIdError):
                if step == "reopen":
                    writer.close()
                elif step == "remove":
                    copy.database.execute("DELETE FROM people WHERE id = ?", writer.remove(name).id)
                    del samples[name]
                    holder = None if holder == name else holder
                elif step == "card":
                    people.edit(writer.registry().people, name, people.Edit(card="7"))
                    holder = name
                else:
                    writer.enroll(name, VIEWS[thing], **{step: True} if step != "enrol" else {})
                    samples[name] = 1 + (samples[name] if step == "add" else 0)

            assert {
                one.name: (one.credentials[0].samples, one.card) for one in reader.people()
            } == {name: (count, "7" if name == holder else None) for name, count in samples.items()}
            found = reader.identify(VIEWS[thing], top=4)
            assert found.person == (name if name in samples else None)
            assert {one.person for one in found.candidates} == samples.keys()
            original = Mirror(writer.registry().database)
            for record in map(original.record, original.present()):
                copy.put(record)
                assert copy.record(record.id) == record
