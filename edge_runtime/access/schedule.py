"""Weekly schedules, on the clock that hangs on the site's wall."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby

from edge_runtime.domain.errors import RuleError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NICKNAMES = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
MIDNIGHT = 24 * 60
PERIOD = re.compile(r"([a-z][a-z, -]*?) ?(\d\d?)[:.](\d\d)-(\d\d?)[:.](\d\d)")


@dataclass(frozen=True)
class Period:
    """One that ends before it starts runs past midnight. It belongs to the day when it starts."""

    days: frozenset[int]  # 0 is Monday
    start: int  # minutes after midnight
    end: int

    @classmethod
    def parse(cls, text: str) -> "Period":
        tidy = re.sub(r"\s*[-\u2013\u2014]\s*", "-", " ".join(text.lower().split()))
        if not (parts := PERIOD.fullmatch(tidy)):
            raise RuleError(f"{text!r} is no period. Write it like 'Mon-Fri 06:00-14:00'.")
        start, end = (60 * int(parts[at]) + int(parts[at + 1]) for at in (2, 4))
        if start >= MIDNIGHT or end > MIDNIGHT or max(int(parts[3]), int(parts[5])) > 59:
            raise RuleError(f"{text!r} has a time that is not between 00:00 and 24:00.")
        if start == end:
            raise RuleError(f"{text!r} ends when it starts. For a whole day, write 00:00-24:00.")
        spans = (NICKNAMES.get(span, span) for span in re.split("[, ]+", parts[1].strip(", ")))
        return cls(frozenset(day for span in spans for day in _days(span)), start, end)

    def began_on(self, moment: datetime) -> date | None:
        """If the period is running at this moment, the day that it belongs to."""
        minute, day = 60 * moment.hour + moment.minute, moment.date()
        if self.end < self.start and minute < self.end:
            minute, day = minute + MIDNIGHT, day - timedelta(days=1)
        end = self.end + MIDNIGHT * (self.end < self.start)
        return day if self.start <= minute < end and day.weekday() in self.days else None

    def __str__(self) -> str:
        names = [day[:3].title() for day in DAYS]
        runs = [list(run) for is_in, run in groupby(range(7), self.days.__contains__) if is_in]
        days = ",".join(names[run[0]] + f"-{names[run[-1]]}" * (len(run) > 1) for run in runs)
        start, end = (f"{time // 60:02}:{time % 60:02}" for time in (self.start, self.end))
        return f"{days} {start}-{end}"


@dataclass(frozen=True)
class Schedule:
    name: str
    periods: tuple[Period, ...]
    on_holidays: bool = False

    def days_running(self, moment: datetime) -> set[date]:
        return {day for period in self.periods if (day := period.began_on(moment))}

    def admits(self, moment: datetime, holidays: Container[date]) -> bool:
        return any(self.on_holidays or day not in holidays for day in self.days_running(moment))


def _days(span: str) -> list[int]:
    first, dash, last = span.partition("-")
    start, end = _day(first), _day(last if dash else first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) > 1 and name.startswith(word):
            return number
    raise RuleError(f"{word!r} is no day. Use Mon to Sun, weekdays, weekends or daily.")
