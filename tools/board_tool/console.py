"""Turns console output into plain lines: no colours, CRs, prefixes or wrapping, and kernel messages on their own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z]|[78=>c])")
UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")
PROGRESS_BAR = re.compile(r"\[[= ]{20}\] ")
KERNEL_STAMP = re.compile(r"(<\d>)?\[ *\d+\.\d{6}\]")
LINE_START = re.compile(r"# [a-z_]+:|# bank \d|# <LAVA|(not )?ok \d|Bail out!|TAP version|1\.\.\d")
PREFIXED_LINE = re.compile(r"(?!# )(.{1,120}?)(TAP version 13|# (clmemtest|format|seed|run): \S+|# end: .*)\s*")
CLOCK = re.compile(r"\d[:.]\d")
LONGEST_LINE = 4096  # of the program, with room to spare
MOST_PREFIX_SHAPES = 16
USUAL_SCREEN_WIDTHS = (80, 132)


def plain(data: bytes) -> str:
    text = data.decode(errors="replace").replace("\xa0", " ")  # a log copied from a web page has no-break spaces
    return UNPRINTABLE.sub("", ESCAPE.sub("", text))


def split_lines(text: str) -> list[str]:
    """A CR ends a line too, but any number of them next to an LF do not make another."""
    lines = [part for line in text.split("\n") for part in re.split("\r+", line.strip("\r"))]
    return [line for line in lines if not PROGRESS_BAR.match(line)]


def stamp_pattern(stamp: str) -> str:
    """A regular expression for prefixes like this one, with any numbers and dates."""
    varying = r"( *\d+|\b[A-Z][a-z]{2}\b)"  # numbers with their padding, months and days
    parts = re.split(varying, stamp.rstrip())
    pattern = "".join(
        re.escape(part) if i % 2 == 0 else r" *\d+(?!\d)" if part[-1].isdigit() else "[A-Z][a-z]{2}"
        for i, part in enumerate(parts)
    )
    gap = stamp[len(stamp.rstrip()) :]  # an empty line may have lost it
    return f"{pattern}({gap}|$)"


def grouped_by_board(lines: list[str], prefixes: list[re.Match[str]]) -> list[str]:
    """Where several boards write to one log, each with its name as a prefix, puts each board's lines together."""
    starts = {match[1] for match in prefixes if match[2].startswith("# clmemtest") and not CLOCK.search(match[1])}
    sources = [name for name, count in Counter(match[1] for match in prefixes).items() if name in starts and count > 1]
    places = {name: place for place, name in enumerate(sources)}
    lengths = sorted({len(name) for name in sources}, reverse=True)
    if len(sources) < 2:
        return lines
    return sorted(lines, key=lambda line: next((places[line[:n]] for n in lengths if line[:n] in places), -1))


def prefix_pattern(prefixes: list[re.Match[str]]) -> re.Pattern[str]:
    """Matches a logger's prefix. Every logger has its own, so it is learnt from lines whose text is known."""
    shapes = Counter(stamp_pattern(match[1]) for match in prefixes if match[1].strip())
    repeated = sorted(
        (shape for shape, count in shapes.most_common(MOST_PREFIX_SHAPES) if count > 1), key=len, reverse=True
    )
    return re.compile(f"^({'|'.join(repeated)})")


def unwrapped(lines: list[str], widths: list[int]) -> list[str]:
    """Joins lines that a screen has wrapped. The sign of it: text that starts no line follows our widest lines."""

    def is_continued(at: int) -> bool:
        rest = lines[at + 1] if at + 1 < len(lines) else ""
        return bool(rest) and not LINE_START.match(rest) and not KERNEL_STAMP.match(rest)

    ours = [at for at, line in enumerate(lines) if LINE_START.match(line) and not KERNEL_STAMP.search(line)]
    edge = max((widths[at] for at in ours), default=0)
    if sum(widths[at] >= edge - 1 and is_continued(at) for at in ours) < (1 if edge in USUAL_SCREEN_WIDTHS else 2):
        return lines
    joined: list[str] = []
    separator = None
    for at, line in enumerate(lines):
        if separator is None:
            joined.append(line)
        else:
            joined[-1] += separator + line
        # A copy from the screen lacks the space that ended a row.
        full = widths[at] >= edge - 1 and LINE_START.match(joined[-1]) and len(joined[-1]) < LONGEST_LINE
        separator = " " * (edge - widths[at]) if full and is_continued(at) else None
    return joined


class Untangler:
    """Separates kernel messages from the lines that they interrupt. The rest of such a line follows the message."""

    def __init__(self) -> None:
        self.head = ""  # the start of a line that a kernel message has interrupted
        self.if_no_rest = ""  # the line to give out if it turns out to have no more text

    def feed(self, line: str) -> Iterator[str]:
        if self.head and LINE_START.match(line) and (self.head, line[:3]) != ("not ", "ok "):
            yield self.if_no_rest
            self.head = ""
        if len(self.head) > LONGEST_LINE:  # this is no line of ours, but a logger's prefix before each kernel message
            self.head = ""
        if stamp := KERNEL_STAMP.search(line):
            if stamp.start() > 0:
                # In a comment, the stamp may be the driver's own text.
                self.if_no_rest = self.head + (
                    line if "#" in self.head + line[: stamp.start()] else line[: stamp.start()]
                )
                self.head += line[: stamp.start()]
            yield line[stamp.start() :]
        elif self.head and not line:
            self.if_no_rest = self.head
        else:
            line, self.head = self.head + line, ""
            yield line

    def flush(self) -> Iterator[str]:
        head, self.head = self.head, ""
        if head:
            yield head


def captured_lines(capture: bytes) -> Iterator[str]:
    lines = [line[:LONGEST_LINE] for line in split_lines(plain(capture))]
    prefixes = [match for match in map(PREFIXED_LINE.fullmatch, lines) if match]
    lines, prefix = grouped_by_board(lines, prefixes), prefix_pattern(prefixes)
    untangler = Untangler()
    for line in unwrapped([prefix.sub("", line) for line in lines], [len(line) for line in lines]):
        yield from untangler.feed(line)
    yield from untangler.flush()
