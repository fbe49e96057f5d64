"""Checks on the settings, the store and what it holds."""

import os
import shutil
import stat
import statistics
from collections.abc import Iterator
from datetime import datetime, timedelta

from edge_runtime.catalogue import Catalogue
from edge_runtime.doctor.patient import Finding, Patient, State
from edge_runtime.domain.clock import Clock
from edge_runtime.domain.events import Kind
from edge_runtime.domain.home import config_file, key_file
from edge_runtime.domain.modality import Template
from edge_runtime.domain.people import headcount
from edge_runtime.inference.self_test import self_test
from edge_runtime.pipeline import Pipeline
from edge_runtime.store import events
from edge_runtime.store.key import read_key
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules
from edge_runtime.store.templates import Templates

SPARE_BYTES = 50_000_000
DIRTY = 0.03  # the model's estimate: clean windows give about a third of this
RECENT_TEMPLATES = 15
NIGHTLY_LATE = timedelta(hours=36)
BY_HAND_LATE = timedelta(days=30)


def settings(patient: Patient) -> Finding:
    job = "a door" if patient.settings.has_door else "identification alone, with no door"
    path = patient.config or config_file(patient.home)
    holds_secrets = patient.settings.osdp or (
        patient.settings.mqtt and patient.settings.mqtt.password
    )
    if holds_secrets and path.exists() and path.stat().st_mode & stat.S_IROTH:
        return Finding(State.FAULT, f"Anyone can read the secrets in {path}.", f"chmod o= {path}")
    return Finding(State.OK, f"Set up for {job}.")


def key(patient: Patient) -> Finding:
    path = key_file(patient.home)
    read_key(path)
    if "CREDENTIALS_DIRECTORY" in os.environ:
        return Finding(State.OK, "It is a credential from systemd.")
    if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return Finding(State.FAULT, f"Others can read {path}.", f"chmod 600 {path}")
    return Finding(State.OK, f"{path} is private.")


def store(patient: Patient) -> Finding:
    database = patient.database
    if database.execute("PRAGMA quick_check(1)") != [("ok",)]:
        return Finding(State.FAULT, "The store is damaged.", "Use edgeid restore, on a new card.")
    if problem := patient.fault_in("store", "log"):
        return Finding(State.FAULT, problem)
    free, size = shutil.disk_usage(patient.home).free, database.path.stat().st_size
    if free < size / 10 + SPARE_BYTES:
        problem = f"Only {free // 10**6} MB is free, and even erasing someone takes room."
        return Finding(State.FAULT, problem, "Free some space.")
    [(people,)] = database.execute("SELECT count(*) FROM people")
    return Finding(
        State.OK, f"{headcount(people)} in {size / 1e6:.1f} MB; {free / 1e9:.1f} GB free."
    )


def model(patient: Patient) -> Finding:
    findings = [_model(patient, name) for name in patient.settings.matching.models]
    faults = [finding for finding in findings if finding.state is State.FAULT]
    return faults[0] if faults else Finding(State.OK, " ".join(one.text for one in findings))


def _model(patient: Patient, name: str) -> Finding:
    bundle = Catalogue(patient.home).resolve(name)
    rate = Pipeline.load(bundle, patient.settings).policy.rate
    in_use = {role: next(iter(variants)) for role, variants in bundle.manifest.graphs.items()}
    problems = [one.problem for one in self_test(bundle) if in_use[one.role] == one.variant]
    if problem := next(filter(None, problems), None) or patient.fault_in("model"):
        return Finding(State.FAULT, problem, "Install edgeid, or the model, again.")
    return Finding(State.OK, f"{bundle.fingerprint} passes its self-test; false matches {rate:g}.")


def window(patient: Patient) -> Finding:
    """By the hands lately shown to the running terminal, or else by those lately enrolled."""
    dirt, judged_by = patient.status and patient.status["dirt"], "the latest hands"
    if dirt is None:
        if not (levels := [one.dirt for one in _latest(patient) if one.dirt is not None]):
            return Finding(State.SKIPPED, "No hand has been seen through it yet.")
        dirt, judged_by = statistics.median(levels), "the latest enrolments"
    if float(dirt) < DIRTY:  # type: ignore[arg-type]
        return Finding(State.OK, f"It looks clean in {judged_by}.")
    remedy = (
        "Wipe it with a soft, damp cloth. Whoever enrolled through the dirt should enrol again."
    )
    return Finding(
        State.FAULT, f"It looks dirty in {judged_by}, so more people are missed.", remedy
    )


def _latest(patient: Patient) -> Iterator[Template]:
    for bundle in map(Catalogue(patient.home).resolve, patient.settings.matching.models):
        templates = Templates(patient.database, bundle.manifest.modality, bundle.fingerprint)
        yield from templates.latest(RECENT_TEMPLATES)


def clock(patient: Patient) -> Finding:
    wall, zone = Clock(patient.home), patient.settings.site.zone
    is_needed = any(group.schedule for group in Rules(patient.database).groups()) or any(
        person.valid_from or person.valid_until for person in People(patient.database).all()
    )
    state, effect = State.NOTE, ""
    if is_needed:
        state, effect = State.FAULT, " Time-limited people are refused."
    if not (keeper := wall.trusted_by()):
        remedy = "Connect the network, fit a battery clock, or use: edgeid clock --set"
        return Finding(state, f"The clock cannot be trusted.{effect}", remedy)
    if not zone:
        return Finding(state, f"No time zone is set.{effect}", "Run: edgeid setup")
    return Finding(
        State.OK, f"{wall.now().astimezone(zone):%Y-%m-%d %H:%M} in {zone}, kept by {keeper}."
    )


def access(patient: Patient) -> Finding:
    if not patient.settings.has_door:
        return Finding(State.SKIPPED, "There is no door.")
    if outside := [one.name for one in People(patient.database).all() if not one.groups]:
        problem = f"{len(outside):,} in no group, and so refused: {', '.join(outside[:5])}."
        return Finding(State.NOTE, problem, "edgeid people edit NAME --group GROUP")
    return Finding(State.OK, "Everyone is in a group.")


def backup(patient: Patient) -> Finding:
    is_nightly = patient.settings.backup is not None
    remedy = "Check the memory stick, then run: edgeid backup --nightly"
    if not is_nightly:
        remedy = "Run edgeid setup for a nightly one, or: edgeid backup FILE"
    if not (latest := events.newest(patient.database, events.Filter([Kind.BACKED_UP.value]), 1)):
        return Finding(State.NOTE, "No backup is on record.", remedy)
    age = Clock(patient.home).now() - datetime.fromisoformat(latest[0].time)
    text = f"The latest is {age.days} days and {age.seconds // 3600} hours old."
    if age < (NIGHTLY_LATE if is_nightly else BY_HAND_LATE):
        return Finding(State.OK, text)
    return Finding(State.FAULT if is_nightly else State.NOTE, text, remedy)
