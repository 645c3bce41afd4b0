"""From what a console shows to lines: no colours, CRs, prefixes or wraps, and kernel messages on lines of their own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z]|[78=>c])")
UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")
PROGRESS_BAR = re.compile(r"\[[= ]{20}\] ")
KERNEL_STAMP = re.compile(r"(<\d>)?\[ *\d+\.\d{6}\]")
LINE_START = re.compile(r"# [a-z_]+:|# <LAVA|(not )?ok \d|Bail out!|TAP version|1\.\.\d")
PREFIXED_LINE = re.compile(r"(?!# )(.{1,120}?)(TAP version 13|# (clmemtest|format|seed|run): \S+|# end: .*)\s*")
CLOCK = re.compile(r"\d[:.]\d")
LONGEST_LINE = 4096  # of the program, with room to spare
MOST_SHAPES = 16
USUAL_WIDTHS = (80, 132)


def plain(data: bytes) -> str:
    text = data.decode(errors="replace").replace("\xa0", " ")  # a log copied from a web page has no-break spaces
    return UNPRINTABLE.sub("", ESCAPE.sub("", text))


def split_lines(text: str) -> list[str]:
    """A CR ends a line too, but any number of them next to an LF do not make another."""
    lines = [part for line in text.split("\n") for part in re.split("\r+", line.strip("\r"))]
    return [line for line in lines if not PROGRESS_BAR.match(line)]


def stamp_pattern(stamp: str) -> str:
    varying = r"( *\d+|\b[A-Z][a-z]{2}\b)"  # numbers with their padding, months and days
    parts = re.split(varying, stamp.rstrip())
    pattern = "".join(
        re.escape(part) if i % 2 == 0 else r" *\d+(?!\d)" if part[-1].isdigit() else "[A-Z][a-z]{2}"
        for i, part in enumerate(parts)
    )
    gap = stamp[len(stamp.rstrip()) :]  # an empty line may have lost it
    return f"{pattern}({gap}|$)"


def by_source(lines: list[str], prefixes: list[re.Match[str]]) -> list[str]:
    """Where boards share a log, each under its name, the lines of one board come together."""
    starts = {match[1] for match in prefixes if match[2].startswith("# clmemtest") and not CLOCK.search(match[1])}
    sources = [name for name, count in Counter(match[1] for match in prefixes).items() if name in starts and count > 1]
    places = {name: place for place, name in enumerate(sources)}
    lengths = sorted({len(name) for name in sources}, reverse=True)
    if len(sources) < 2:
        return lines
    return sorted(lines, key=lambda line: next((places[line[:n]] for n in lengths if line[:n] in places), -1))


def prefix_pattern(prefixes: list[re.Match[str]]) -> re.Pattern[str]:
    """Every logger has its own stamp or name, so its shape is learnt from lines whose true start is known."""
    shapes = Counter(stamp_pattern(match[1]) for match in prefixes if match[1].strip())
    repeated = sorted((shape for shape, count in shapes.most_common(MOST_SHAPES) if count > 1), key=len, reverse=True)
    return re.compile(f"^({'|'.join(repeated)})")


def unwrapped(lines: list[str], widths: list[int]) -> list[str]:
    """A screen breaks long lines at its edge. Then none of ours is wider, and stray text follows the widest."""

    def goes_on(at: int) -> bool:
        rest = lines[at + 1] if at + 1 < len(lines) else ""
        return bool(rest) and not LINE_START.match(rest) and not KERNEL_STAMP.match(rest)

    ours = [at for at, line in enumerate(lines) if LINE_START.match(line) and not KERNEL_STAMP.search(line)]
    edge = max((widths[at] for at in ours), default=0)
    if sum(widths[at] >= edge - 1 and goes_on(at) for at in ours) < (1 if edge in USUAL_WIDTHS else 2):
        return lines
    whole: list[str] = []
    joint = None
    for at, line in enumerate(lines):
        if joint is None:
            whole.append(line)
        else:
            whole[-1] += joint + line
        # A copy from the screen lacks the space that ended a row.
        full = widths[at] >= edge - 1 and LINE_START.match(whole[-1]) and len(whole[-1]) < LONGEST_LINE
        joint = " " * (edge - widths[at]) if full and goes_on(at) else None
    return whole


class Untangler:
    """The kernel prints in the middle of any line, and the rest of that line follows its message."""

    def __init__(self) -> None:
        self.head = ""
        self.alone = ""  # what the line was, if no rest comes

    def feed(self, line: str) -> Iterator[str]:
        if self.head and LINE_START.match(line):
            yield self.alone
            self.head = ""
        if len(self.head) > LONGEST_LINE:  # no torn line, but a logger's prefix to each of the kernel's
            self.head = ""
        if stamp := KERNEL_STAMP.search(line):
            if stamp.start() > 0:
                # In a comment, the stamp may be the driver's own text.
                self.alone = self.head + (line if "#" in self.head + line[: stamp.start()] else line[: stamp.start()])
                self.head += line[: stamp.start()]
            yield line[stamp.start() :]
        elif self.head and not line:
            self.alone = self.head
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
    lines, prefix = by_source(lines, prefixes), prefix_pattern(prefixes)
    untangler = Untangler()
    for line in unwrapped([prefix.sub("", line) for line in lines], [len(line) for line in lines]):
        yield from untangler.feed(line)
    yield from untangler.flush()
