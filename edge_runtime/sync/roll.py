"""A site's terminals, with their health and their lag."""

import time
from dataclasses import dataclass
from datetime import timedelta

import msgspec

from edge_runtime.domain.errors import SiteError
from edge_runtime.domain.people import headcount
from edge_runtime.domain.settings import SiteSettings
from edge_runtime.store.site import PRIMARY, Condition, Membership, Site


@dataclass(frozen=True)
class Standing:
    name: str
    role: str  # primary, follower, invited or expelled
    heard_seconds_ago: float | None = None
    is_in_touch: bool = False
    is_up_to_date: bool = False
    missing: int = 0  # people that it is still fetching
    problems: tuple[str, ...] = ()

    @property
    def lag(self) -> str:
        if self.role in ("invited", "expelled"):
            return ""
        if self.missing:
            return f"{headcount(self.missing)} to fetch"
        return "up to date" if self.is_up_to_date else "behind"

    @property
    def heard(self) -> str:
        age = self.heard_seconds_ago
        return "" if age is None else f"heard {timedelta(seconds=round(age))} ago"


def standings(site: Site, settings: SiteSettings) -> list[Standing]:
    """This terminal first. Only the primary knows of the others."""
    me, own, now = member_of(site), site.progress(), time.time()

    def standing(name: str, role: str, heard: float | None, condition: Condition) -> Standing:
        age = max(0, now - heard) if heard else None
        is_in_touch = age is not None and age < 3 * settings.beat_seconds
        is_level = role == PRIMARY or 0 < condition.version == own.condition.version
        return Standing(
            name,
            role,
            age,
            is_in_touch,
            is_level and not condition.missing,
            condition.missing,
            condition.problems,
        )

    problems = ("restored from a backup, and waiting to hear what it missed",) * own.is_restored
    condition = msgspec.structs.replace(own.condition, problems=problems)
    rows = [standing(me.name, PRIMARY if me.is_primary else "follower", own.in_touch, condition)]
    for one in site.terminals():
        if one.is_expelled or not one.exchange_key:
            rows.append(Standing(one.name, "expelled" if one.is_expelled else "invited"))
        else:
            rows.append(standing(one.name, "follower", *site.news_of(one.id)[:2]))
    return rows


def member_of(site: Site) -> Membership:
    if not (me := site.membership()):
        raise SiteError("This terminal is in no site. See: edgeid site create, or edgeid site join")
    return me
