"""Groups, schedules, holidays and the lockdown in a store."""

import json
from dataclasses import dataclass
from datetime import date
from uuid import uuid4

from edge_runtime.access.rules import Group
from edge_runtime.access.schedule import Period, Schedule
from edge_runtime.domain.errors import RuleError
from edge_runtime.domain.people import name_key, tidy_name
from edge_runtime.store.database import Database


@dataclass(frozen=True)
class Rules:
    database: Database

    def schedules(self) -> list[Schedule]:
        rows = self.database.execute(
            "SELECT name, periods, on_holidays FROM schedules ORDER BY name_key"
        )
        return [_schedule(*row) for row in rows]

    def schedule(self, name: str) -> Schedule:
        for schedule in self.schedules():
            if name_key(schedule.name) == name_key(name):
                return schedule
        raise RuleError(f"There is no schedule {name!r}. See: edgeid schedules list")

    def save_schedule(self, schedule: Schedule) -> None:
        self.database.execute(
            """INSERT INTO schedules VALUES (?, ?, ?, ?, ?) ON CONFLICT (name_key)
               DO UPDATE SET periods = excluded.periods, on_holidays = excluded.on_holidays""",
            *(str(uuid4()), tidy_name(schedule.name), name_key(schedule.name)),
            *(";".join(map(str, schedule.periods)), schedule.on_holidays),
        )

    def remove_schedule(self, name: str) -> None:
        self.database.execute("DELETE FROM schedules WHERE name_key = ?", name_key(name))

    def groups(self) -> list[Group]:
        return self._groups("TRUE")

    def group(self, name: str) -> Group:
        if not (found := self._groups("groups.name_key = ?", name_key(name))):
            raise RuleError(f"There is no group {name!r}. Make it with `edgeid groups add`.")
        return found[0]

    def groups_of(self, person_id: str) -> list[Group]:
        mine = "groups.id IN (SELECT group_id FROM memberships WHERE person_id = ?)"
        return self._groups(mine, person_id)

    def members(self, name: str) -> list[str]:
        rows = self.database.execute(
            "SELECT person_id FROM memberships JOIN groups ON id = group_id WHERE name_key = ?",
            name_key(name),
        )
        return [person_id for (person_id,) in rows]

    def save_group(self, group: Group) -> None:
        self.database.execute(
            """INSERT INTO groups
               VALUES (?, ?, ?, (SELECT id FROM schedules WHERE name_key = ?), ?, ?)
               ON CONFLICT (name_key) DO UPDATE
               SET schedule_id = excluded.schedule_id, needs_both = excluded.needs_both,
                   doors = excluded.doors""",
            *(str(uuid4()), tidy_name(group.name), name_key(group.name)),
            *(name_key(group.schedule.name) if group.schedule else None, group.second_factor),
            json.dumps(group.doors),
        )

    def remove_group(self, name: str) -> None:
        self.database.execute("DELETE FROM groups WHERE name_key = ?", name_key(name))

    def holidays(self) -> dict[date, str]:
        rows = self.database.execute("SELECT day, name FROM holidays ORDER BY day")
        return {date.fromisoformat(day): name for day, name in rows}

    def save_holiday(self, day: date, name: str) -> None:
        self.database.execute("REPLACE INTO holidays VALUES (?, ?)", day.isoformat(), name)

    def remove_holiday(self, day: date) -> None:
        self.database.execute("DELETE FROM holidays WHERE day = ?", day.isoformat())

    def is_locked_down(self) -> bool:
        return bool(self.database.execute("SELECT 1 FROM lockdown"))

    def set_lockdown(self, is_on: bool) -> None:
        self.database.execute(
            "REPLACE INTO lockdown VALUES (1)" if is_on else "DELETE FROM lockdown"
        )

    def _groups(self, condition: str, *parameters: object) -> list[Group]:
        rows = self.database.execute(
            f"""SELECT groups.name, needs_both, schedules.name, periods, on_holidays, doors
                FROM groups LEFT JOIN schedules ON schedules.id = schedule_id
                WHERE {condition} ORDER BY groups.name_key""",
            *parameters,
        )
        return [
            Group(
                row[0],
                _schedule(*row[2:5]) if row[2] else None,
                bool(row[1]),
                (*json.loads(row[5]),),
            )
            for row in rows
        ]


def _schedule(name: str, periods: str, on_holidays: int) -> Schedule:
    return Schedule(name, tuple(map(Period.parse, periods.split(";"))), bool(on_holidays))
