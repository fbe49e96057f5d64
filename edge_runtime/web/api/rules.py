"""Groups, schedules and holidays."""

from datetime import date
from typing import Annotated

from pydantic import Field

from edge_runtime.operations import rules as operations
from edge_runtime.store.accounts import Scope
from edge_runtime.web.api.common import Body, Text, make_router
from edge_runtime.web.guard import needing
from edge_runtime.web.office import TheRules

router = make_router("Access")
reading, writing = needing(Scope.READ_PEOPLE), needing(Scope.WRITE_PEOPLE)


class Group(Body):
    name: Text
    schedule: Text | None  # it must be said, since none means at any time
    second_factor: bool = False
    doors: Annotated[
        list[Text] | None,
        Field(
            max_length=1000,
            description="The site's terminals that it opens. [] is all, and null is no change.",
        ),
    ] = None


class Schedule(Body):
    name: Text
    periods: Annotated[
        list[Text], Field(min_length=1, max_length=100, examples=[["Mon-Fri 06:00-14:00"]])
    ]
    on_holidays: bool = False


class Holidays(Body):
    first: date
    last: date | None = None
    name: Text | None = None


@router.get("/api/groups", **reading)
def list_groups(rules: TheRules) -> list[Group]:
    """The groups."""
    return [
        Group(
            name=one.name,
            schedule=one.schedule.name if one.schedule else None,
            second_factor=one.second_factor,
            doors=list(one.doors),
        )
        for one in rules.groups()
    ]


@router.post("/api/groups", status_code=204, **writing)
def add_group(group: Group, rules: TheRules) -> None:
    """Make a group."""
    operations.add_group(rules, group.name, group.schedule, group.second_factor, group.doors or ())


@router.put("/api/groups", status_code=204, **writing)
def edit_group(group: Group, rules: TheRules) -> None:
    """Change the group of this name."""
    operations.edit_group(rules, group.name, group.schedule, group.second_factor, group.doors)


@router.delete("/api/groups", status_code=204, **writing)
def remove_group(name: Text, rules: TheRules) -> None:
    """Remove a group. Its members stay enrolled."""
    operations.remove_group(rules, name)


@router.get("/api/schedules", **reading)
def list_schedules(rules: TheRules) -> list[Schedule]:
    """The schedules."""
    return [
        Schedule.model_construct(
            name=one.name, periods=[*map(str, one.periods)], on_holidays=one.on_holidays
        )
        for one in rules.schedules()
    ]


@router.post("/api/schedules", status_code=204, **writing)
def add_schedule(schedule: Schedule, rules: TheRules) -> None:
    """Make a schedule."""
    operations.add_schedule(rules, schedule.name, schedule.periods, schedule.on_holidays)


@router.put("/api/schedules", status_code=204, **writing)
def edit_schedule(schedule: Schedule, rules: TheRules) -> None:
    """Change the schedule of this name."""
    operations.edit_schedule(rules, schedule.name, schedule.periods, schedule.on_holidays)


@router.delete("/api/schedules", status_code=204, **writing)
def remove_schedule(name: Text, rules: TheRules) -> None:
    """Remove a schedule that no group follows."""
    operations.remove_schedule(rules, name)


@router.get("/api/holidays", **reading)
def list_holidays(rules: TheRules) -> dict[date, str]:
    """Each holiday, with its name."""
    return rules.holidays()


@router.post("/api/holidays", status_code=204, **writing)
def add_holidays(days: Holidays, rules: TheRules) -> None:
    """Make a day, or a run of days, a holiday."""
    operations.add_holidays(rules, days.first, days.last or days.first, days.name)


@router.delete("/api/holidays", status_code=204, **writing)
def remove_holidays(first: date, rules: TheRules, last: date | None = None) -> None:
    """Make a day, or a run of days, ordinary again."""
    operations.remove_holidays(rules, first, last or first)
