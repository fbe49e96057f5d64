"""Change groups, schedules and holidays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta

from msgspec import UNSET, UnsetType

from edge_runtime.access.rules import Group
from edge_runtime.access.schedule import Period, Schedule
from edge_runtime.domain.errors import RuleError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import name_key, tidy_name
from edge_runtime.store.events import log
from edge_runtime.store.rules import Rules
from edge_runtime.store.site import Site

LONGEST_HOLIDAY = 366
GROUP_SEPARATORS = ",;|"  # in a spreadsheet's cell


def add_group(
    rules: Rules, name: str, schedule: str | None, second_factor: bool, doors: Sequence[str] = ()
) -> Group:
    with rules.database.transaction():
        _check_new(name, [group.name for group in rules.groups()])
        if set(name) & set(GROUP_SEPARATORS):
            raise RuleError(f"A group's name cannot hold any of {GROUP_SEPARATORS!r}.")
        rules.save_group(Group(name))
        return edit_group(rules, name, schedule, second_factor, doors)


def edit_group(
    rules: Rules,
    name: str,
    schedule: str | UnsetType | None,
    second_factor: bool | None,
    doors: Sequence[str] | None = None,
) -> Group:
    with rules.database.transaction():
        group = rules.group(name)
        if schedule is not UNSET:
            group = replace(group, schedule=None if schedule is None else rules.schedule(schedule))
        if second_factor is not None:
            group = replace(group, second_factor=second_factor)
        if doors is not None:
            group = replace(group, doors=_known_doors(rules, doors, group.doors))
        with _changing(rules, f"group {group.name}: {describe_group(group)}"):
            rules.save_group(group)
        return group


def remove_group(rules: Rules, name: str) -> None:
    with _changing(rules, f"group {rules.group(name).name} removed"):
        rules.remove_group(name)


def add_schedule(rules: Rules, name: str, periods: Sequence[str], on_holidays: bool) -> Schedule:
    with rules.database.transaction():
        _check_new(name, [schedule.name for schedule in rules.schedules()])
        return _save(rules, Schedule(tidy_name(name), _parsed(periods), on_holidays))


def edit_schedule(
    rules: Rules, name: str, periods: Sequence[str], on_holidays: bool | None
) -> Schedule:
    with rules.database.transaction():
        old = rules.schedule(name)
        on_holidays = old.on_holidays if on_holidays is None else on_holidays
        return _save(rules, Schedule(old.name, _parsed(periods) or old.periods, on_holidays))


def remove_schedule(rules: Rules, name: str) -> None:
    schedule = rules.schedule(name)
    with _changing(rules, f"schedule {schedule.name} removed"):
        if users := [group.name for group in rules.groups() if group.schedule == schedule]:
            raise RuleError(f"These groups follow {schedule.name}: {', '.join(users)}.")
        rules.remove_schedule(name)


def add_holidays(rules: Rules, first: date, last: date, name: str | None) -> None:
    with _changing(rules, f"holidays added from {first} to {last}"):
        for day in _days(first, last):
            rules.save_holiday(day, tidy_name(name) if name else "")


def remove_holidays(rules: Rules, first: date, last: date) -> None:
    with _changing(rules, f"holidays removed from {first} to {last}"):
        if not (days := rules.holidays().keys() & _days(first, last)):
            raise RuleError(f"There is no holiday from {first} to {last}.")
        for day in days:
            rules.remove_holiday(day)


def lock_down(rules: Rules, is_on: bool) -> None:
    """While it lasts, nothing opens the door from outside. It outlives a restart."""
    with rules.database.transaction():
        rules.set_lockdown(is_on)
        log(rules.database, Kind.LOCKDOWN if is_on else Kind.LOCKDOWN_ENDED)


def describe_group(group: Group) -> str:
    when = f"on schedule {group.schedule.name}" if group.schedule else "at any time"
    where = f", only at {', '.join(group.doors)}" if group.doors else ""
    return when + where + ", with a second factor" * group.second_factor


def describe_schedule(schedule: Schedule) -> str:
    holidays = "also on holidays" if schedule.on_holidays else "not on holidays"
    return f"{'; '.join(map(str, schedule.periods))}, {holidays}"


@contextmanager
def _changing(rules: Rules, what: str) -> Iterator[None]:
    with rules.database.transaction():
        Site(rules.database).check_in_charge()
        yield
        log(rules.database, Kind.RULES_CHANGED, what)


def _save(rules: Rules, schedule: Schedule) -> Schedule:
    with _changing(rules, f"schedule {schedule.name}: {describe_schedule(schedule)}"):
        rules.save_schedule(schedule)
    return schedule


def _check_new(name: str, taken: Sequence[str]) -> None:
    if name_key(name) in map(name_key, taken):
        raise RuleError(f"{name} exists already. Use edit to change it.")


def _known_doors(rules: Rules, names: Sequence[str], held: Sequence[str]) -> tuple[str, ...]:
    known = {name_key(door): door for door in (*held, *Site(rules.database).door_names())}
    if unknown := [name for name in names if name_key(name) not in known]:
        raise RuleError(f"The site has no terminal called {unknown[0]!r}. See: edgeid site list")
    return tuple(sorted({known[name_key(name)] for name in names}))


def _parsed(periods: Sequence[str]) -> tuple[Period, ...]:
    return tuple(Period.parse(part) for text in periods for part in text.split(";"))


def _days(first: date, last: date) -> list[date]:
    if not 0 <= (last - first).days < LONGEST_HOLIDAY:
        raise RuleError(f"The last day must follow the first, within {LONGEST_HOLIDAY} days.")
    return [first + timedelta(days) for days in range((last - first).days + 1)]
