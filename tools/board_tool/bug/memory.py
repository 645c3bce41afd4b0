"""What memory holds, and which bytes of it a command names."""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from ..repro.data import ALL_BITS, Data, Run
from ..repro.images import Image
from ..repro.steps import Object, Ref, Step

Ranges = list[tuple[int, int]]  # each a start and an end, in ascending order
Triple = tuple[int, int, int]
MOST_ROWS = 1 << 18


class Unproven(Exception):
    """The model cannot show that a step is legal."""


def require(condition: object) -> None:
    if not condition:
        raise Unproven


class Contents:
    """Runs of data. The bytes between them are undefined."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.runs: list[Run] = []

    def span(self, start: int, end: int) -> slice:
        first = bisect_right(self.starts, start)
        return slice(first - 1 if first and self.runs[first - 1].end > start else first, bisect_left(self.starts, end))

    def get(self, start: int, end: int) -> list[Run]:
        """Counted from `start`, with neighbours joined that continue each other."""
        found: list[Run] = []
        for run in (run.clipped(start, end).moved(-start) for run in self.runs[self.span(start, end)]):
            last = found[-1] if found else None
            if last and (last.end, last.data, last.offset + last.size) == (run.start, run.data, run.offset):
                found[-1] = Run(last.start, last.size + run.size, last.data, last.offset)
            else:
                found.append(run)
        return found

    def put(self, start: int, end: int, runs: list[Run]) -> None:
        span = self.span(start, end)
        old = self.runs[span]
        before = [run.clipped(0, start) for run in old[:1] if run.start < start]
        after = [run.clipped(end, run.end) for run in old[-1:] if run.end > end]
        self.runs[span] = new = before + [run.moved(start) for run in runs] + after
        self.starts[span] = [run.start for run in new]

    def gather(self, ranges: Ranges) -> Contents:
        """These ranges, one after the other."""
        line, at = Contents(), 0
        for start, end in ranges:
            line.put(at, at + end - start, self.get(start, end))
            at += end - start
        return line

    def scatter(self, ranges: Ranges, line: Contents) -> None:
        at = 0
        for start, end in ranges:
            self.put(start, end, line.get(at, at + end - start))
            at += end - start


def endless(data: Data) -> Contents:
    line = Contents()
    line.put(0, 1 << 64, [Run(0, 1 << 64, data)])
    return line


def overlap(first: Ranges, second: Ranges) -> bool:
    if not first or not second or first[-1][1] <= second[0][0] or second[-1][1] <= first[0][0]:
        return False
    both = sorted(first + second)
    return any(end > start for (_, end), (start, _) in zip(both, both[1:]))


@dataclass
class Access:
    bit: int  # in the sense of repro/order.py
    ranges: Ranges
    writes: bool
    identity: tuple[int, Object]  # the step's line, and the object that it went through


@dataclass
class Mapping:
    ranges: Ranges
    writes: bool
    bit: int  # of the map
    users: int  # what must be complete before the unmap starts
    line: int


@dataclass(eq=False)
class Storage:
    """The memory behind an object and all of its views."""

    size: int
    contents: Contents = field(default_factory=Contents)
    accesses: list[Access] = field(default_factory=list)  # those that some thread does not know to be complete
    mappings: dict[Ref, Mapping] = field(default_factory=dict)
    owners: set[Object] = field(default_factory=set)  # the memory objects, or coarse SVM, that live in it
    links: set[Ref] = field(default_factory=set)  # where the pointers lead that it holds
    special_steps: int = 0  # a hash of what the model does not follow: imports, acquires, changes of pages


@dataclass(frozen=True)
class View:
    storage: Storage
    base: int
    size: int
    parent: Object | None = None
    image: Image | None = None
    row: int = 0  # of an image, in its storage
    slice: int = 0
    region: Triple | None = None  # of a mapped image, in bytes, rows and slices
    pitches: tuple[int, ...] = ()  # of a mapped image, as the trace counts them

    @property
    def whole(self) -> Ranges:
        return [(self.base, self.base + self.size)]

    def locate(self, offset: int, size: int) -> tuple[int, int]:
        """The range that the host reaches at an offset. It is cut off at the end of the view, or of a mapped row."""
        if self.region is None:
            return self.base + min(offset, self.size), self.base + min(offset + size, self.size)
        row, layer = self.pitches or (0, 0)
        z, offset = divmod(offset, layer) if layer and layer != row else (0, offset)
        y, x = divmod(offset, row) if row else (0, offset)
        start = self.base + z * self.slice + y * self.row + x
        is_inside = x < self.region[0] and y < self.region[1] and z < self.region[2]
        return start, start + min(size, self.region[0] - x) * is_inside


def triple(value: int | Triple, rest: int) -> Triple:
    x, y, z = value if isinstance(value, tuple) else (value, rest, rest)
    return x, y, z


def rows_of(start: int, region: Triple, row: int, layer: int) -> Ranges:
    width, height, depth = region
    if width == row or height == 1:
        width, height = width * height, 1
        if width == layer:
            width, depth = width * depth, 1
    require(height * depth <= MOST_ROWS)
    starts = (start + z * layer + y * row for z in range(depth) for y in range(height))
    return [(at, at + width) for at in starts]


def image_pitches(image: Image, region: Triple, row: int, layer: int) -> tuple[int, int]:
    """From one y to the next and one z to the next, in memory that a call describes with these pitches."""
    width = region[0] * image.pixel_size
    require(width > 0 and (row or width) >= width and row % image.pixel_size == 0)
    if image.type == "1D_ARRAY":
        require(layer == 0 or (layer >= (row or width) and layer % (row or width) == 0))
        return layer or row or width, 0
    row = row or width
    require(layer == 0 or (layer >= row * region[1] and layer % row == 0))
    return row, layer or row * region[1]


def ranges_of(step: Step, side: str, view: View, image: Image | None) -> Ranges:
    """The bytes that a command names on one side. `image` is that of either side, if there is one."""
    named = step.named
    origin, region = triple(named.get(f"{side}_origin", 0), 0), triple(named["region"], 1)
    row, layer = named.get(f"{side}_row", 0), named.get(f"{side}_slice", 0)
    require(min(region) > 0 and view.region is None)
    if view.image:
        require(all(at + size <= most for at, size, most in zip(origin, region, view.image.extent)))
        origin = (origin[0] * view.image.pixel_size, origin[1], origin[2])
        row, layer = view.row, view.slice
    elif image:
        row, layer = image_pitches(image, region, row, layer)
    else:
        row = row or region[0]
        layer = layer or row * region[1]
        require(row >= region[0] and layer >= row * region[1] and layer % row == 0)
    start = view.base + named[side].offset + origin[0] + origin[1] * row + origin[2] * layer
    ranges = rows_of(start, (region[0] * (image.pixel_size if image else 1), region[1], region[2]), row, layer)
    require(ranges[-1][1] <= view.base + view.size)
    return ranges


def pixel_of(image: Image, color: bytes) -> Data:
    """What a fill leaves in a pixel. The tests use only colours that the format holds exactly."""
    if not image.has_plain_channels:
        return Data("result", hash((image.order, image.channel_type, color)), period=image.pixel_size)
    is_integer = "SIGNED" in image.channel_type
    values = dict(zip("RGBA", struct.unpack(f"<4{'f' if not is_integer else 'iI'[image.element.isupper()]}", color)))
    channels = [values[channel] for channel in image.channels]
    if "NORM" in image.channel_type:
        largest = (1 << 8 * struct.calcsize(image.element) - image.element.islower()) - 1
        channels = [round(value * largest) for value in channels]
    try:
        return Data("literal", literal=struct.pack(f"<{len(channels)}{image.element}", *channels))
    except (struct.error, OverflowError):
        raise Unproven from None


def survives_in(image: Image, run: Run) -> bool:
    """A device may change a NaN, a denormal or the second -1.0 in an image. Masked data has none of those."""
    if image.element not in ("e", "f") and "SNORM" not in image.channel_type and image.order == image.channels:
        return True
    if run.data.kind == "count" and (run.data.element != image.element or image.order != image.channels):
        return False
    is_in_phase = (run.offset - run.start) % (struct.calcsize(image.element) or 1) == 0
    return is_in_phase and (run.data.kind in ("count", "literal", "result") or run.data.keep != ALL_BITS)
