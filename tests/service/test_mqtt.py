"""Against mosquitto, on loopback."""

import json
import os
import shutil
import socket
import subprocess

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from door_site import free_port, hand, until


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def broker(port, tmp_path):
    """A client of a new broker, with all that it has `heard`."""
    if not (program := shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")):
        pytest.skip("mosquitto is not installed")
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([program, "-c", tmp_path / "broker.conf"]) as process:
        client = Client(CallbackAPIVersion.VERSION2)
        client.heard = []
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_message = lambda _, __, one: client.heard.append(
            (one.topic, one.payload.decode())
        )
        client.connect_async("127.0.0.1", port)
        client.loop_start()
        until(client.is_connected)
        yield client
        client.disconnect()
        client.loop_stop()
        process.terminate()


def heard(broker, topic):
    return [payload for each, payload in broker.heard if each == topic]


def test_events_states_and_discovery(site, broker, port):
    site.enrol("member", 1)
    site.configure(mqtt={"host": "127.0.0.1", "port": port, "tls": False, "name": "front"})
    broker.publish("edgeid/front/lock/set", "UNLOCK", retain=True)
    site.start()
    discovery = "homeassistant/event/edgeid_front/event/config"
    entity = json.loads(until(lambda: heard(broker, discovery))[0])
    site.present(hand(1))
    until(lambda: heard(broker, "edgeid/front/lock")[-3:] == ["OFF", "ON", "OFF"])
    told = [json.loads(payload) for payload in heard(broker, entity["state_topic"])]
    assert "granted" in [one["event_type"] for one in told]
    assert all(one["event_type"] in entity["event_types"] for one in told)
    assert "member" not in str(broker.heard)

    broker.publish("homeassistant/status", "online")
    until(lambda: len(heard(broker, discovery)) == 2)
    site.kill()
    until(lambda: heard(broker, entity["availability_topic"])[-1] == "offline")
    assert site.pulses() == 1


def test_a_broker_that_never_answers_holds_nothing_up(site):
    site.enrol("member", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        site.configure(mqtt={"host": "127.0.0.1", "port": silent.getsockname()[1]})
        site.start()
        assert site.present(hand(1))[0] == "granted"
        assert (site.stop(), site.pulses()) == (0, 1)


def test_nothing_goes_out_unencrypted_unless_asked(site, broker, port):
    site.enrol("member", 1)
    site.configure(mqtt={"host": "127.0.0.1", "port": port})
    site.start()
    until(lambda: "mqtt" in site.status()["faults"])
    assert not broker.heard
