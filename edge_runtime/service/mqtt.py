"""Publish events and the door's state, with Home Assistant's discovery. It obeys no command."""

import json
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.settings import MqttSettings

DISCOVERY = "homeassistant"
MOST_QUEUED = 1000
SENSORS = {"door": "door", "lock": "lock", "alarm": "safety", "fault": "problem"}  # device classes


class Publisher:
    """paho does all the waiting on a thread of its own."""

    def __init__(self, settings: MqttSettings, trouble: Callable[[str | None], None]) -> None:
        self._settings, self._trouble = settings, trouble
        self._topic = f"edgeid/{settings.name}"
        self._states: dict[str, bool] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if settings.tls:
            client.tls_set(settings.ca_file)
        client.username_pw_set(settings.username, settings.password)
        client.max_queued_messages_set(MOST_QUEUED)
        client.reconnect_delay_set(1, 30)
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        client.on_connect, client.on_message = self._connected, self._heard
        client.on_connect_fail = lambda *_: trouble(
            f"{settings.host} cannot be reached or trusted."
        )
        client.connect_async(settings.host, settings.port)
        client.loop_start()

    def publish(self, event: Event, name: str | None) -> None:
        fields = {
            "event_type": event.kind,
            "time": event.time,
            "reason": event.reason,
            "person_id": event.person_id,
        }
        fields |= {"person": name} if self._settings.send_names else {}
        self._client.publish(f"{self._topic}/event", json.dumps(fields), qos=1)

    def show(self, **states: bool) -> None:
        for sensor, is_on in states.items():
            if self._states.get(sensor) != is_on:
                self._states[sensor] = is_on
                if self._client.is_connected():  # otherwise it is told on connecting
                    self._tell(sensor)

    def close(self) -> None:
        if self._client.is_connected():
            self._retain(f"{self._topic}/availability", "offline").wait_for_publish(1)
        self._client.disconnect()

    def _connected(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        self._trouble(f"the broker refuses: {reason}." if reason.is_failure else None)
        if not reason.is_failure:
            client.subscribe(f"{DISCOVERY}/status")
            self._announce()

    def _heard(self, _: Client, __: Any, message: Any) -> None:
        if message.payload == b"online":  # Home Assistant has restarted
            self._announce()

    def _announce(self) -> None:
        self._describe("event", "event", event_types=list(Kind))
        for sensor, device_class in SENSORS.items():
            self._describe("binary_sensor", sensor, device_class=device_class)
        for sensor in list(self._states):
            self._tell(sensor)
        self._retain(f"{self._topic}/availability", "online")

    def _describe(self, component: str, entity: str, **particulars: object) -> None:
        node = f"edgeid_{self._settings.name}"
        description = {
            "name": entity.title(),
            "unique_id": f"{node}_{entity}",
            "state_topic": f"{self._topic}/{entity}",
            "availability_topic": f"{self._topic}/availability",
            "device": {"identifiers": [node], "name": self._settings.name, "model": "edgeid"},
        }
        topic = f"{DISCOVERY}/{component}/{node}/{entity}/config"
        self._retain(topic, json.dumps(description | particulars))

    def _tell(self, sensor: str) -> None:
        self._retain(f"{self._topic}/{sensor}", "ON" if self._states[sensor] else "OFF")

    def _retain(self, topic: str, payload: str) -> Any:
        return self._client.publish(topic, payload, qos=1, retain=True)
