"""Rolling lines that repeat, with numbers that grow evenly, into loops."""

from __future__ import annotations

import re
from dataclasses import dataclass

NUMBER = re.compile(r'"(?:\\.|[^"\\])*"|/\*.*?\*/|(?<!\.)\b(0x[0-9a-f]{1,8}|[0-9]{1,15})\b(?!\.)')
LONGEST_BODY = 400
LEAST_SAVING = 4
WORD = 1 << 32  # hexadecimal numbers are words of data or of kernel arguments, and wrap around


@dataclass
class Line:
    text: str
    form: str
    numbers: list[int]
    wraps: list[bool]


def parsed(text: str) -> Line:
    found = [match[1] for match in NUMBER.finditer(text) if match[1]]
    form = NUMBER.sub(lambda match: "\0" if match[1] else match[0], text)
    return Line(text, form, [int(number, 0) for number in found], [number.startswith("0x") for number in found])


def growth(before: Line, after: Line) -> list[int]:
    return [(b - a) % WORD if wraps else b - a for a, b, wraps in zip(before.numbers, after.numbers, before.wraps)]


def repetitions(lines: list[Line], start: int, period: int) -> int:
    end = start + period
    while end < len(lines) and lines[end].form == lines[end - period].form:
        now = growth(lines[end - period], lines[end])
        if end >= start + 2 * period and now != growth(lines[end - 2 * period], lines[end - period]):
            break
        end += 1
    return (end - start) // period


def in_terms_of_counter(first: Line, second: Line) -> str:
    steps = iter(growth(first, second))

    def term(match: re.Match[str]) -> str:
        if not match[1] or (step := next(steps)) == 0:
            return match[0]
        times = "k" if abs(step) == 1 else f"{step:#x} * k" if match[0].startswith("0x") else f"{abs(step)} * k"
        total = times if match[0] == "0" and step > 0 else f"{match[0]} {'+-'[step < 0]} {times}"
        alone = first.text[match.start() - 1] in "[({" or first.text[: match.start()].endswith((", ", "+ "))
        return total if alone and first.text[match.end() :][:1] in "]),}" else f"({total})"

    return NUMBER.sub(term, first.text)


def rolled(statements: list[str]) -> list[str]:
    lines = [parsed(text) for text in statements]
    made = []
    at = 0
    while at < len(lines):
        saving, period, count = 0, 1, 1
        for size in range(1, min(LONGEST_BODY, (len(lines) - at) // 3) + 1):
            if lines[at].form == lines[at + size].form and (times := repetitions(lines, at, size)) > 2:
                saving, period, count = max((saving, period, count), (size * (times - 1) - 2, size, times))
        if saving < LEAST_SAVING:
            made.append(lines[at].text)
            at += 1
            continue
        made.append(f"for (size_t k = 0; k < {count}; k++) {{")
        made += [f"  {in_terms_of_counter(lines[at + i], lines[at + period + i])}" for i in range(period)]
        made.append("}")
        at += period * count
    return made
