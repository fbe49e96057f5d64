"""Checks on the running terminal and its hardware."""

import os
import re
from contextlib import closing
from pathlib import Path

from edge_runtime.doctor.patient import Finding, Patient, State
from edge_runtime.domain.settings import DoorSettings, is_camera
from edge_runtime.door.wiring import Wiring

BOOT_CONFIG = Path("/boot/firmware/config.txt")
LAST_PULLED_UP = 8  # until the firmware has read its settings, higher pins are pulled down
DIMMEST_LAMP = 10  # grey levels


def service(patient: Patient) -> Finding:
    if patient.status:
        return Finding(State.OK, "The terminal is running.")
    state = State.FAULT if patient.settings.has_door else State.NOTE
    return Finding(state, "No terminal is running.", "sudo systemctl start edgeid")


def camera(patient: Patient) -> Finding:
    if status := patient.status:
        if problem := patient.fault_in("camera"):
            return Finding(State.FAULT, problem, "Reseat its cable with the power off.")
        if not status["model"]:
            return Finding(State.SKIPPED, "It is opened once the store and the model work.")
        return Finding(State.OK, f"{status['source']}, {status['frames_per_second']:.0f} frames/s.")
    if not is_camera(source := patient.settings.camera.source):
        return Finding(State.SKIPPED, f"The source is {source}.")
    while not (frame := patient.feed.next()):
        pass
    return Finding(State.OK, f"{source} gives {frame.image.shape[1]}x{frame.image.shape[0]}.")


def lamp(patient: Patient) -> Finding:
    if not (pin := patient.settings.camera.lamp_pin):
        return Finding(State.SKIPPED, "It is on no pin, so it cannot be switched.")
    if camera(patient).state is not State.OK:
        return Finding(State.SKIPPED, "See camera.")
    gain = patient.terminal.ask("lamp") if patient.terminal else patient.feed.lamp_gain()
    if (gain or 0) >= DIMMEST_LAMP:
        return Finding(State.OK, f"It adds {gain:.0f} grey levels.")
    return Finding(
        State.FAULT,
        "Switching it on does not brighten the picture.",
        f"Try it with paper before the camera. Then check its supply, pin {pin} and lamp_active.",
    )


def pins(patient: Patient) -> Finding:
    door = patient.settings.door
    if not door.pins:
        return Finding(State.SKIPPED, "None is set.")
    if not patient.status:
        with closing(Wiring(door)) as wiring:
            inputs = wiring.sense()
        if inputs.exit_pressed:
            remedy = f"It must join pin {door.exit_pin} to ground only while it is pressed."
            return Finding(State.FAULT, "The exit button reads as pressed.", remedy)
        alarms = ["tamper"] * inputs.tamper + ["fire"] * inputs.fire
    else:
        alarms = (patient.status["door"] or {}).get("alarms", [])
    if alarms:
        remedy = "If that is not so, check the switch against docs/wiring.md."
        return Finding(State.FAULT, f"They show: {', '.join(alarms)}.", remedy)
    return boot_danger(door) or Finding(State.OK, f"{', '.join(door.pins).capitalize()}.")


def boot_danger(door: DoorSettings) -> Finding | None:
    """What the relay's pin does while no program drives it."""
    if door.relay_pin is None or door.simulated_pins:
        return None
    if (door.relay_pin <= LAST_PULLED_UP) == (door.relay_active == "high"):
        return Finding(
            State.FAULT,
            f"At power-up the Pi pulls pin {door.relay_pin} {door.relay_active}, which may unlock.",
            "Use a pin from 9 up if the relay is active high, and 4 to 8 if it is active low.",
        )
    wanted = [f"gpio={door.relay_pin}=op,d{'l' if door.relay_active == 'high' else 'h'}"]
    wanted.append("dtparam=strict_gpiod")
    present = BOOT_CONFIG.read_text() if BOOT_CONFIG.exists() else "\n".join(wanted)
    if missing := [line for line in wanted if not re.search(f"^{line}", present, re.MULTILINE)]:
        problem = "Only a resistor holds the relay off while the Pi starts."
        return Finding(State.NOTE, problem, f"Add to {BOOT_CONFIG}: {' and '.join(missing)}")
    return None


def reader(patient: Patient) -> Finding:
    if not (device := patient.settings.access.reader):
        if patient.settings.access.second_factor:
            return Finding(
                State.FAULT, "A second factor is asked for.", "Set reader under [access]."
            )
        return Finding(State.SKIPPED, "None is set.")
    if patient.fault_in("reader") or not os.access(device, os.R_OK):
        remedy = "Plug it in, and give its name in /dev/input/by-id as reader under [access]."
        return Finding(State.FAULT, f"{device} cannot be read.", remedy)
    return Finding(State.OK, f"{device} is there.")


def outputs(patient: Patient) -> Finding:
    used = [name for name in ("osdp", "mqtt") if getattr(patient.settings, name)]
    if not (used and patient.status):
        return Finding(State.SKIPPED, "See service." if used else "OSDP and MQTT are off.")
    if problem := (patient.status["door"] or {}).get("osdp_problem"):
        remedy = "Check the RS-485 pair, and that the panel has the same address, speed and key."
        return Finding(State.FAULT, f"OSDP: {problem}.", remedy)
    if problem := patient.fault_in("mqtt"):
        return Finding(State.FAULT, f"MQTT: {problem}", "Check the network, and [mqtt].")
    return Finding(State.OK, f"{' and '.join(used).upper().replace('AND', 'and')}: connected.")
