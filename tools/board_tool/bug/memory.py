"""The model's picture of memory: what it holds, and which of its bytes a command names."""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from ..repro.data import ALL_BITS, Data, Segment
from ..repro.images import Image
from ..repro.steps import Object, Ref, Step

Ranges = list[tuple[int, int]]  # byte ranges in ascending order, each a start and an end
Triple = tuple[int, int, int]
MOST_ROWS = 1 << 18  # the model does not follow a region with more separate rows


class Unproven(Exception):
    """The model cannot show that a step is legal."""


def require(condition: object) -> None:
    """Raises Unproven unless the condition holds."""
    if not condition:
        raise Unproven


class Contents:
    """What a piece of memory holds, as segments in ascending order. The bytes between them are undefined."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.segments: list[Segment] = []

    def overlapping(self, start: int, end: int) -> slice:
        """The slice of `segments` that overlaps a range."""
        first = bisect_right(self.starts, start)
        return slice(
            first - 1 if first and self.segments[first - 1].end > start else first, bisect_left(self.starts, end)
        )

    def get(self, start: int, end: int) -> list[Segment]:
        """The segments in a range, with offsets from its start. Neighbours that continue the same data are joined."""
        found: list[Segment] = []
        for segment in (
            segment.clipped(start, end).moved(-start) for segment in self.segments[self.overlapping(start, end)]
        ):
            last = found[-1] if found else None
            if last and (last.end, last.data, last.offset + last.size) == (segment.start, segment.data, segment.offset):
                found[-1] = Segment(last.start, last.size + segment.size, last.data, last.offset)
            else:
                found.append(segment)
        return found

    def put(self, start: int, end: int, segments: list[Segment]) -> None:
        """Replaces the contents of a range by these segments, whose offsets count from its start."""
        affected = self.overlapping(start, end)
        old = self.segments[affected]
        before = [segment.clipped(0, start) for segment in old[:1] if segment.start < start]
        after = [segment.clipped(end, segment.end) for segment in old[-1:] if segment.end > end]
        self.segments[affected] = new = before + [segment.moved(start) for segment in segments] + after
        self.starts[affected] = [segment.start for segment in new]

    def gather(self, ranges: Ranges) -> Contents:
        """The contents of these ranges, packed one after the other."""
        packed, at = Contents(), 0
        for start, end in ranges:
            packed.put(at, at + end - start, self.get(start, end))
            at += end - start
        return packed

    def scatter(self, ranges: Ranges, packed: Contents) -> None:
        """Spreads packed contents over these ranges: the opposite of gather()."""
        at = 0
        for start, end in ranges:
            self.put(start, end, packed.get(at, at + end - start))
            at += end - start


def filled_with(data: Data) -> Contents:
    """Contents of unlimited size that hold this data throughout."""
    packed = Contents()
    packed.put(0, 1 << 64, [Segment(0, 1 << 64, data)])
    return packed


def overlap(first: Ranges, second: Ranges) -> bool:
    if not first or not second or first[-1][1] <= second[0][0] or second[-1][1] <= first[0][0]:
        return False
    both = sorted(first + second)
    return any(end > start for (_, end), (start, _) in zip(both, both[1:]))


@dataclass
class Access:
    """A read or a write of some bytes, by a command or by the host."""

    bit: int  # the bit that repro/order.py gave to the command or to the host's access
    ranges: Ranges
    writes: bool
    identity: tuple[int, Object]  # the step's line in the trace, and the object through which it accesses


@dataclass
class Mapping:
    """A map that has not been unmapped yet."""

    ranges: Ranges
    writes: bool
    bit: int  # the bit of the map command
    complete_before_unmap: int  # the bits of the map and of all accesses through it
    line: int  # the map's line in the trace


@dataclass(eq=False)
class Storage:
    """The memory behind an object, which its sub-buffers, images and mappings share."""

    size: int
    contents: Contents = field(default_factory=Contents)
    accesses: list[Access] = field(default_factory=list)  # those that not every thread knows to be complete
    mappings: dict[Ref, Mapping] = field(default_factory=dict)
    owners: set[Object] = field(default_factory=set)  # the memory objects or coarse-grained SVM stored in it
    pointer_targets: set[Ref] = field(default_factory=set)  # where the pointers that are stored in it point
    # A hash of the steps that affected it in ways that the model does not know, such as imports and changes of pages; 0
    # if there were none.
    opaque_steps_hash: int = 0


@dataclass(frozen=True)
class View:
    """The part of a storage that one object or pointer gives access to."""

    storage: Storage
    base: int  # the offset in the storage
    size: int
    parent: Object | None = None
    image: Image | None = None
    row_pitch: int = 0  # this and the next are an image's pitches in its storage
    slice_pitch: int = 0
    region: Triple | None = None  # for the mapping of an image, its size in bytes, rows and slices
    pitches: tuple[int, ...] = ()  # for the mapping of an image, the pitches by which the trace counts offsets

    @property
    def whole_range(self) -> Ranges:
        return [(self.base, self.base + self.size)]

    def locate(self, offset: int, size: int) -> tuple[int, int]:
        """The range of the storage that the host accesses at an offset from its pointer.

        The range ends no later than the view does, or the row of a mapped image.
        """
        if self.region is None:
            return self.base + min(offset, self.size), self.base + min(offset + size, self.size)
        row_pitch, slice_pitch = self.pitches or (0, 0)
        z, offset = divmod(offset, slice_pitch) if slice_pitch and slice_pitch != row_pitch else (0, offset)
        y, x = divmod(offset, row_pitch) if row_pitch else (0, offset)
        start = self.base + z * self.slice_pitch + y * self.row_pitch + x
        is_inside = x < self.region[0] and y < self.region[1] and z < self.region[2]
        return start, start + min(size, self.region[0] - x) * is_inside


def triple(value: int | Triple, default: int) -> Triple:
    """An origin or a region in three dimensions. A single number gets `default` for y and z."""
    x, y, z = value if isinstance(value, tuple) else (value, default, default)
    return x, y, z


def rows_of(start: int, region: Triple, row_pitch: int, slice_pitch: int) -> Ranges:
    """The byte ranges of a region's rows. Rows that follow each other without a gap are one range."""
    width, height, depth = region
    if width == row_pitch or height == 1:
        width, height = width * height, 1
        if width == slice_pitch:
            width, depth = width * depth, 1
    require(height * depth <= MOST_ROWS)
    starts = (start + z * slice_pitch + y * row_pitch for z in range(depth) for y in range(height))
    return [(at, at + width) for at in starts]


def image_pitches(image: Image, region: Triple, row_pitch: int, slice_pitch: int) -> tuple[int, int]:
    """The bytes from one y to the next and from one z to the next, in memory that holds a region of an image.

    The given pitches are those of the call, where 0 means no padding. Raises Unproven if they are illegal.
    """
    width = region[0] * image.pixel_size
    require(width > 0 and (row_pitch or width) >= width and row_pitch % image.pixel_size == 0)
    if image.type == "1D_ARRAY":
        require(slice_pitch == 0 or (slice_pitch >= (row_pitch or width) and slice_pitch % (row_pitch or width) == 0))
        return slice_pitch or row_pitch or width, 0
    row_pitch = row_pitch or width
    require(slice_pitch == 0 or (slice_pitch >= row_pitch * region[1] and slice_pitch % row_pitch == 0))
    return row_pitch, slice_pitch or row_pitch * region[1]


def ranges_of(step: Step, side: str, view: View, image: Image | None) -> Ranges:
    """The bytes that a command names on one side, which is `source` or `target`.

    If either side is an image, `image` describes it. Raises Unproven if the region may be illegal.
    """
    parameters = step.parameters
    origin, region = triple(parameters.get(f"{side}_origin", 0), 0), triple(parameters["region"], 1)
    row_pitch, slice_pitch = parameters.get(f"{side}_row", 0), parameters.get(f"{side}_slice", 0)
    require(min(region) > 0 and view.region is None)
    if view.image:
        require(all(at + size <= limit for at, size, limit in zip(origin, region, view.image.extent)))
        origin = (origin[0] * view.image.pixel_size, origin[1], origin[2])
        row_pitch, slice_pitch = view.row_pitch, view.slice_pitch
    elif image:
        row_pitch, slice_pitch = image_pitches(image, region, row_pitch, slice_pitch)
    else:
        row_pitch = row_pitch or region[0]
        slice_pitch = slice_pitch or row_pitch * region[1]
        require(row_pitch >= region[0] and slice_pitch >= row_pitch * region[1] and slice_pitch % row_pitch == 0)
    start = view.base + parameters[side].offset + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch
    ranges = rows_of(
        start, (region[0] * (image.pixel_size if image else 1), region[1], region[2]), row_pitch, slice_pitch
    )
    require(ranges[-1][1] <= view.base + view.size)
    return ranges


def filled_pixel(image: Image, color: bytes) -> Data:
    """The data that a fill with this colour leaves in each pixel.

    No rounding matters, since the tests use only colours that the format holds exactly.
    """
    if not image.has_unpacked_rgba_channels:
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


def is_preserved_by(image: Image, segment: Segment) -> bool:
    """Whether the segment is certain to read back from the image bit for bit.

    A device may change a NaN, a denormal, or the lowest normalized signed value, which is a second form of -1.0. A
    pattern with a `keep` mask has none of those.
    """
    if image.element not in ("e", "f") and "SNORM" not in image.channel_type and image.order == image.channels:
        return True
    if segment.data.kind == "count" and (segment.data.element != image.element or image.order != image.channels):
        return False
    is_aligned = (segment.offset - segment.start) % (struct.calcsize(image.element) or 1) == 0
    return is_aligned and (segment.data.kind in ("count", "literal", "result") or segment.data.keep != ALL_BITS)
