"""How the terminal is doing, for people and for Prometheus."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel

from edge_runtime.domain.clock import Clock
from edge_runtime.store.rules import Rules
from edge_runtime.web.office import Office

THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")


class Door(BaseModel):
    is_unlocked: bool
    is_open: bool
    alarms: list[str]
    osdp_problem: str | None


class Health(BaseModel):
    is_running: bool
    lockdown: bool
    clock_trusted_by: str | None
    free_bytes: int
    celsius: float | None
    source: str | None = None
    door: Door | None = None
    faults: dict[str, str] = {}
    frames: int = 0
    frames_per_second: float = 0
    latency_ms: float | None = None
    counts: dict[str, int] = {}


def health(office: Office, rules: Rules) -> Health:
    status, celsius = office.lately("status"), None
    with suppress(OSError, ValueError):
        celsius = int(THERMOMETER.read_text()) / 1000
    return Health(
        is_running=bool(status),
        lockdown=rules.is_locked_down(),
        clock_trusted_by=Clock(office.home).trusted_by(),
        free_bytes=shutil.disk_usage(office.home).free,
        celsius=celsius,
        **status or {},
    )


def metrics(state: Health) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Snapshot(state))
    return generate_latest(registry)


class _Snapshot(Collector):
    def __init__(self, state: Health) -> None:
        self._state = state

    def collect(self) -> Iterator[Metric]:
        state, door = self._state, self._state.door
        gauges = {
            "up": ("The terminal answers", state.is_running),
            "faults": ("Parts that have failed", len(state.faults)),
            "lockdown": ("Everyone is refused", state.lockdown),
            "clock_trusted": ("Time-limited people can pass", bool(state.clock_trusted_by)),
            "disk_free_bytes": ("Where the store is", state.free_bytes),
            "temperature_celsius": ("Of the processor", state.celsius),
            "decision_seconds": (
                "The median of late",
                state.latency_ms and state.latency_ms / 1000,
            ),
            "door_open": ("By its contact", door and door.is_open),
            "door_unlocked": ("By its relay", door and door.is_unlocked),
            "door_alarms": ("Forced, held open, tamper and fire", door and len(door.alarms)),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"edgeid_{name}", meaning, float(value))  # type: ignore[arg-type]
        yield CounterMetricFamily("edgeid_frames", "Frames from the camera", state.frames)
        events = CounterMetricFamily("edgeid_events", "The terminal's events", labels=["kind"])
        for kind, count in state.counts.items():
            events.add_metric([kind], count)
        yield events
