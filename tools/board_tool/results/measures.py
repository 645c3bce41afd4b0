"""The numbers in `# measure: name key value unit` comments."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .run import Result, values

MEASURE = re.compile(r"(\S+) (\S+) (-?\d{1,20}(?:\.\d+)?) (\S+)")
INTERVAL = re.compile(r"(.+)@(\d{1,9})s")
SIZE = re.compile(r"(?:(\w*[a-z_]\w*)\.)?([1-9]\d{0,19}(?:\.\d+)?)(B|KiB|MiB|GiB)")
TIME_UNITS = ("ns", "us", "ms", "s")
UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


@dataclass
class Measure:
    key: str
    value: float
    unit: str

    @property
    def is_duration(self) -> bool:
        return self.unit in TIME_UNITS

    @property
    def is_speed(self) -> bool:
        """A rate or a latency. Sizes, counts, a burn-in's single intervals and its time to a failure are not."""
        timed = self.is_duration or self.unit.endswith("/s")
        return timed and not INTERVAL.fullmatch(self.key) and self.key != "first_failure"


def measures(result: Result) -> list[Measure]:
    matches = map(MEASURE.fullmatch, values(result.comments, "measure"))
    return [Measure(match[2], float(match[3]), match[4]) for match in matches if match and match[1] == result.name]


@dataclass(frozen=True)
class Point:
    """Where a key lies in a series: 64KiB and bank_1.64KiB by size, traffic@12s by time."""

    series: str
    over_time: bool
    position: float  # bytes or seconds


def point_of(key: str) -> Point | None:
    if match := INTERVAL.fullmatch(key):
        return Point(match[1], True, float(match[2]))
    match = SIZE.fullmatch(key)
    return Point(match[1] or "", False, float(match[2]) * UNITS[match[3]]) if match else None
