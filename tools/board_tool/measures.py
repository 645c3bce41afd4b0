"""The numbers in `# measure: name key value unit` comments."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .results import Result, values

MEASURE = re.compile(r"(\S+) (\S+) (\d{1,20}(?:\.\d+)?) (\S+)")
SIZE = re.compile(r"([1-9]\d{0,19}(?:\.\d+)?)(B|KiB|MiB|GiB)")
UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


@dataclass
class Measure:
    key: str
    value: float
    unit: str


def measures(result: Result) -> list[Measure]:
    matches = map(MEASURE.fullmatch, values(result.comments, "measure"))
    return [Measure(match[2], float(match[3]), match[4]) for match in matches if match and match[1] == result.name]


def size_of(key: str) -> float | None:
    """In bytes, for a key such as 64KiB."""
    match = SIZE.fullmatch(key)
    return float(match[1]) * UNITS[match[2]] if match else None
