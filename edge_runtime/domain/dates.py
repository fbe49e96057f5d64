"""Dates as people write them. One that could be read two ways is refused."""

import re
import warnings
from datetime import date, datetime

from edge_runtime.domain.errors import InputError

YEARS = range(1970, 10_000)


def parse_date(text: str) -> date:
    return parse_moment(text).date()


def parse_moment(text: str) -> datetime:
    """With no time of day, it is midnight."""
    from dateutil import parser

    text = text.strip()
    orders = [False, True]  # is the day first?
    if re.match(r"\d{4}", text):
        orders = [False]
    elif re.match(r"\d\d?\. ?\d\d?\. ?\d{4}", text):
        orders = [True]  # nobody puts the month first between dots
    elif re.match(r"\d\d-\d\d-\d\d(?!\d)", text):
        raise InputError(f"The year of {text!r} could be at either end. Write it as YYYY-MM-DD.")
    problem = InputError(f"{text!r} is no date. Write it as YYYY-MM-DD.")
    # Whatever the text leaves out is taken from the default, so two defaults show that up.
    defaults = datetime(2001, 1, 1), datetime(2004, 12, 28)
    try:
        with warnings.catch_warnings(action="error"):  # it only warns of a zone that it cannot read
            readings = [
                {parser.parse(text, dayfirst=order, default=default) for default in defaults}
                for order in orders
            ]
    except (ValueError, ArithmeticError, Warning) as error:
        raise problem from error
    if len(readings[0]) > 1 or re.fullmatch(r"\d{1,7}", text):
        raise problem
    first, *others = sorted(set.union(*readings))
    if others:
        raise InputError(
            f"{text!r} could be {first:%d %B %Y} or {others[0]:%d %B %Y}. Write it as YYYY-MM-DD."
        )
    if first.year not in YEARS:
        raise problem
    return first
