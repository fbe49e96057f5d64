"""The follower called back is in the default home, so that `edgeid` and `site` act on it."""

import random
import time
from contextlib import closing

import pytest

from door_site import hand, until
from edge_runtime import Recognizer
from edge_runtime.domain.events import Kind
from edge_runtime.operations import people, rules
from edge_runtime.operations.backup import back_up, restore
from edge_runtime.store.events import log
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules
from edge_runtime.store.site import Site
from edge_runtime.sync.link import CONNECTED, Link
from edge_runtime.sync.messages import FROM, HEAD, PEOPLE, ROOT, TO

PASSPHRASE = "a long passphrase"


def enrol(town, name, person, **terms):
    with Recognizer.open(town.home("front")) as recognizer:
        return recognizer.enroll(name, hand(person, 1), **terms).person.id


def add(town, *names):
    with town.store("front") as database:
        return [people.add(People(database), name, people.Edit()).id for name in names]


def remove(town, name):
    with town.store("front") as database:
        people.erase(People(database), [name])


def following(town, *names):
    for name in names:
        town.join(name)
        town.start(name)
    town.settle(*names)


def link_as(town, name, *topics):
    """A client with that terminal's rights. The primary's are those of the broker itself."""
    with town.store(name) as database:
        link = Link(Site(database).membership())
    until(lambda: CONNECTED in dict(link.messages(1)))
    link.subscribe(*topics)
    return closing(link)


def retained(town, name="front"):
    with link_as(town, name, f"{ROOT}/#", HEAD) as link:
        heard = {}
        while batch := dict(link.messages(0.5 if heard else 30)):
            heard |= {topic: one for topic, one in batch.items() if not topic.startswith(FROM)}
            if all(topic.startswith((TO, FROM)) for topic in batch) and HEAD in heard:
                break
        return heard


def test_enrol_once_and_pass_everywhere(town, site, edgeid):
    front = "--home", town.home("front")
    assert "follows front" in edgeid("site", "join", town.invite("back")).stdout
    edgeid("groups", "add", "staff", *front)
    assert "only at front" in edgeid("groups", "add", "office", "--door", "FRONT", *front).stdout
    assert "no terminal called" in edgeid("groups", "add", "x", "--door", "roof", *front).stderr
    enrol(town, "member", 1, groups=["staff"])
    enrol(town, "clerk", 2, groups=["office"])
    site.configure(site={"out_of_touch_minutes": 0.1})
    site.start()
    town.settle("back")
    assert site.present(hand(1)) == ("granted", "member", "palm")
    assert site.present(hand(2)) == ("refused", "clerk", "in no group for this door")
    until(lambda: "[back] member: palm" in edgeid("events", *front).stdout)
    until(lambda: town.standings()["back"].is_up_to_date)
    assert "back      follower  up to date" in edgeid("site", "list", *front).stdout

    town.kill("broker")
    until(lambda: "out of touch" in site.status()["door"]["alarms"])
    assert site.present(hand(1))[0] == "granted"
    remove(town, "member")
    town.start("broker")
    until(lambda: town.names("back") == ["clerk"] and not site.status()["door"]["alarms"])
    assert site.present(hand(1)) == ("refused", None, "not recognised")
    until(lambda: town.events("back")[-1] in town.events("front", "back"))
    assert len(set(town.events("front", "back"))) == len(town.events("front", "back"))


def test_a_follower_enrols_through_the_primary_and_changes_nothing_itself(town, edgeid, saved):
    following(town, "back")
    images = [saved(f"{shot}.png", hand(1, shot)) for shot in (1, 2)]
    assert "right palm (2 samples)" in edgeid("enroll", "newcomer", *images).stdout
    assert town.names("front") == ["newcomer"]
    assert " at back)" in edgeid("events", "--home", town.home("front")).stdout
    assert "already enrolled as newcomer" in edgeid("enroll", "twin", images[0]).stderr
    for refused in (
        ("people", "remove", "newcomer", "--yes"),
        ("people", "edit", "newcomer", "--card", "12"),
        ("groups", "add", "staff"),
        ("site", "expel", "front", "--yes"),
    ):
        assert "follows the terminal front" in edgeid(*refused).stderr
    assert town.content("back") == town.content("front")


def test_each_terminal_uses_its_own_model(town, edgeid, other_model):
    town.join("back")
    edgeid("models", "use", other_model("other"))
    enrol(town, "member", 1)
    town.start("back")
    town.settle("back")
    with Recognizer.open(town.home("back")) as back, Recognizer.open(town.home("front")) as front:
        assert back.identify(hand(1)).person == "member"
        assert back.pipeline.bundle.fingerprint != front.pipeline.bundle.fingerprint


def test_an_invitation_works_once_and_never_replaces_people(town, edgeid, recognizer, tmp_path):
    file = town.invite("side")
    assert "2 people are enrolled here" in edgeid("site", "join", file).stderr
    assert not edgeid("site", "join", file, "--home", tmp_path / "side").exit_code
    assert "has been used" in edgeid("site", "join", file, "--home", tmp_path / "thief").stderr
    file.write_bytes(file.read_bytes()[:-9])
    assert "is no invitation" in edgeid("site", "join", file, "--home", tmp_path / "thief").stderr


def test_the_broker_can_neither_read_nor_forge_nor_roll_back(town, edgeid):
    who, leaver = add(town, "a member", "a leaver")
    following(town, "back")
    before = retained(town)
    assert before.keys() >= {HEAD, PEOPLE + who, PEOPLE + leaver}
    assert not any(b"member" in one or b"back" in one for one in before.values())
    edgeid("people", "edit", "a member", "--suspend", "--home", town.home("front"))
    remove(town, "a leaver")
    town.settle("back")
    until(lambda: PEOPLE + leaver not in retained(town))

    town.kill("front", "back")
    with link_as(town, "front") as broker:
        for topic, payload in before.items():
            broker.publish(topic, payload, retain=True)
        town.start("back")
        events = len(town.events("front", "back"))
        for _ in range(20):
            for topic, payload in before.items():
                broker.publish(topic, payload)
                broker.publish(topic, payload[:-1] + b"?")
                broker.publish(HEAD, payload)
            time.sleep(0.1)
    assert town.processes["back"].poll() is None
    assert town.content("back") == town.content("front")
    town.start("front")
    until(lambda: PEOPLE + leaver not in retained(town))
    assert len(town.events("front", "back")) == events


def test_a_terminal_has_only_its_own_mailboxes(town):
    following(town, "back", "side")
    with town.store("back") as database:
        own = Site(database).membership().id
    head = retained(town)[HEAD]
    assert {topic for topic in retained(town, "back") if topic.startswith(TO)} == {TO + own}
    with link_as(town, "back") as link:
        link.publish(HEAD, b"forged", retain=True)
        until(lambda: not link.backlog)
    assert len(retained(town)[HEAD]) == len(head)


def test_expelling_changes_the_key(town, edgeid):
    add(town, "early")
    following(town, "back", "side")
    town.kill("side")
    edgeid("site", "expel", "side", "--yes", "--home", town.home("front"))
    [late] = add(town, "late")
    town.settle("back")
    with town.store("back") as back, town.store("side") as side:
        assert [len(Site(one).get("keys")) // 32 for one in (side, back)] == [1, 2]
    assert int.from_bytes(retained(town)[PEOPLE + late][64:68]) == 1
    following(town, "roof")
    assert town.names("roof") == ["early", "late"]
    town.start("side")
    assert town.processes["side"].wait(60) == 0
    assert town.names("side") == []


def test_a_removed_person_does_not_come_back_with_a_followers_backup(town, site, tmp_path):
    with town.store("front") as database:
        rules.add_group(Rules(database), "staff", None, False)
    enrol(town, "leaver", 1, groups=["staff"])
    following(town, "back")
    back_up(town.home("back"), tmp_path / "old", PASSPHRASE)
    remove(town, "leaver")
    town.settle("back")
    town.kill("back", "broker")
    restore(town.home("back"), tmp_path / "old", PASSPHRASE, print)
    assert town.names("back") == []

    (town.home("back") / "store.db").unlink()  # as on a new device
    restore(town.home("back"), tmp_path / "old", PASSPHRASE, print)
    site.start()
    assert site.present(hand(1))[::2] == (
        "refused",
        "restored from a backup, and not yet in touch with the site",
    )
    town.start("broker")
    enrol(town, "member", 2, groups=["staff"])
    town.settle("back")
    until(lambda: site.present(hand(2))[0] == "granted")
    until(lambda: town.events("back")[-1] in town.events("front", "back"))


@pytest.mark.parametrize("has_broker_state", [True, False])
def test_a_lost_primary_first_learns_what_it_missed(has_broker_state, town, edgeid, tmp_path):
    add(town, "leaver", "stayer", "suspended")
    following(town, "back")
    back_up(town.home("front"), tmp_path / "old", PASSPHRASE)
    following(town, "side")
    remove(town, "leaver")
    add(town, "newcomer")
    edgeid("people", "edit", "suspended", "--suspend", "--home", town.home("front"))
    town.settle("back", "side")
    town.kill("front")
    if not has_broker_state:
        town.kill("broker")
        town.start("broker")
    (town.home("front") / "store.db").unlink()
    restore(town.home("front"), tmp_path / "old", PASSPHRASE, print)
    town.start("front")
    until(lambda: not town.standings()["front"].problems)
    assert town.names("front") == ["newcomer"] * has_broker_state + ["stayer", "suspended"]
    add(town, "after")
    town.settle("back", "side")
    with town.store("side") as database:
        assert People(database).one("suspended").suspended
    until(lambda: town.events("front", "side") == town.events("side"))


def test_all_end_identical_whatever_is_killed(town):
    following(town, "back", "side")
    rng, names = random.Random(0), []
    for step in range(12):
        names += [f"person {step}-{one}" for one in range(5)]
        add(town, *names[-5:])
        remove(town, names.pop(rng.randrange(len(names))))
        for name in ("back", "side"):
            with town.store(name) as database:
                log(database, Kind.OPENED)
        time.sleep(rng.uniform(0, 0.6))
        town.kill(victim := rng.choice(sorted(town.processes)))
        town.start(victim)
    town.settle("back", "side")
    assert town.names("side") == sorted(names)
    for name in ("back", "side"):
        until(lambda name=name: town.events("front", name) == town.events(name))
