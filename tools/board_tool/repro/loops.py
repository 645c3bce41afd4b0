"""Turns C statements that repeat, with numbers that change by a constant amount, into loops."""

from __future__ import annotations

import re
from dataclasses import dataclass

NUMBER = re.compile(r'"(?:\\.|[^"\\])*"|/\*.*?\*/|(?<!\.)\b(0x[0-9a-f]{1,8}|[0-9]{1,15})\b(?!\.)')
LONGEST_BODY = 400  # the most statements in a loop
LEAST_SAVING = 4  # a loop must save so many lines
WORD_RANGE = 1 << 32  # hexadecimal numbers are words of data or of kernel arguments, and wrap around


@dataclass
class Line:
    text: str
    template: str  # the text without its numbers
    numbers: list[int]
    is_hexadecimal: list[bool]


def parse_line(text: str) -> Line:
    found = [match[1] for match in NUMBER.finditer(text) if match[1]]
    template = NUMBER.sub(lambda match: "\0" if match[1] else match[0], text)
    return Line(text, template, [int(number, 0) for number in found], [number.startswith("0x") for number in found])


def increments(before: Line, after: Line) -> list[int]:
    """By how much each number changes from one line to another of the same template."""
    return [
        (b - a) % WORD_RANGE if is_hexadecimal else b - a
        for a, b, is_hexadecimal in zip(before.numbers, after.numbers, before.is_hexadecimal)
    ]


def repetitions(lines: list[Line], start: int, body_length: int) -> int:
    """How often the `body_length` lines at `start` repeat, with the same increments each time."""
    end = start + body_length
    while end < len(lines) and lines[end].template == lines[end - body_length].template:
        change = increments(lines[end - body_length], lines[end])
        if end >= start + 2 * body_length and change != increments(
            lines[end - 2 * body_length], lines[end - body_length]
        ):
            break
        end += 1
    return (end - start) // body_length


def in_terms_of_counter(first: Line, second: Line) -> str:
    """A statement of a loop's body with the counter `k`, from its first and its second repetition."""
    amounts = iter(increments(first, second))

    def term(match: re.Match[str]) -> str:
        if not match[1] or (amount := next(amounts)) == 0:
            return match[0]
        times = "k" if abs(amount) == 1 else f"{amount:#x} * k" if match[0].startswith("0x") else f"{abs(amount)} * k"
        total = times if match[0] == "0" and amount > 0 else f"{match[0]} {'+-'[amount < 0]} {times}"
        is_delimited = first.text[match.start() - 1] in "[({" or first.text[: match.start()].endswith((", ", "+ "))
        return total if is_delimited and first.text[match.end() :][:1] in "]),}" else f"({total})"

    return NUMBER.sub(term, first.text)


def rolled_into_loops(statements: list[str]) -> list[str]:
    """The statements, with a loop in place of each repetition that is long enough."""
    lines = [parse_line(text) for text in statements]
    result = []
    at = 0
    while at < len(lines):
        saving, body_length, count = 0, 1, 1
        for size in range(1, min(LONGEST_BODY, (len(lines) - at) // 3) + 1):
            if lines[at].template == lines[at + size].template and (times := repetitions(lines, at, size)) > 2:
                saving, body_length, count = max((saving, body_length, count), (size * (times - 1) - 2, size, times))
        if saving < LEAST_SAVING:
            result.append(lines[at].text)
            at += 1
            continue
        result.append(f"for (size_t k = 0; k < {count}; k++) {{")
        result += [f"  {in_terms_of_counter(lines[at + i], lines[at + body_length + i])}" for i in range(body_length)]
        result.append("}")
        at += body_length * count
    return result
