"""From what a console shows to lines: no colours, CRs or time stamps, and kernel messages on lines of their own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z]|[78=>c])")
UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")
PROGRESS_BAR = re.compile(r"\[[= ]{20}\] ")
KERNEL_STAMP = re.compile(r"(<\d>)?\[ *\d+\.\d{6}\]")
LINE_START = re.compile(r"# [a-z_]+:|# <LAVA|(not )?ok \d|Bail out!|TAP version|1\.\.\d")
STAMPED_LINE = re.compile(
    r"([^#]{0,60}\d[:.]\d[^#]{0,60}?)(TAP version 13|# (clmemtest|format|seed|run): \S+|# end: .*)\s*"
)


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


def without_stamps(lines: list[str]) -> list[str]:
    """Every logger has its own stamp, so its shape is learnt from lines whose true start is known."""
    shapes = Counter(stamp_pattern(match[1]) for match in map(STAMPED_LINE.fullmatch, lines) if match)
    repeated = sorted((shape for shape, count in shapes.items() if count > 1), key=len, reverse=True)
    stamp = re.compile(f"^({'|'.join(repeated)})")
    return [stamp.sub("", line) for line in lines]


class Untangler:
    """The kernel prints in the middle of any line, and the rest of that line follows its message."""

    def __init__(self) -> None:
        self.head = ""
        self.alone = ""  # what the line was, if no rest comes

    def feed(self, line: str) -> Iterator[str]:
        if self.head and LINE_START.match(line):
            yield self.alone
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
    untangler = Untangler()
    for line in without_stamps(split_lines(plain(capture))):
        yield from untangler.feed(line)
    yield from untangler.flush()
