"""Test data as a function of its position, and the C types of the elements that hold it."""

from __future__ import annotations

import struct
from dataclasses import dataclass

ALL_BITS = 0xFFFFFFFF
PATTERNS = ("random", "address", "walking")  # those of src/base/pattern.cpp
# The C type for each format character of Python's struct module. The tool names element types by these characters.
C_TYPES = {
    "B": "cl_uchar",
    "b": "cl_char",
    "H": "cl_ushort",
    "h": "cl_short",
    "I": "cl_uint",
    "i": "cl_int",
    "f": "cl_float",
}
# The format character for each image channel type that is not packed.
CHANNEL_TYPES = {
    **{f"CL_{name}_INT{8 * struct.calcsize(code)}": code for name in ("UNSIGNED", "UNORM") for code in "BHI"},
    **{f"CL_{name}_INT{8 * struct.calcsize(code)}": code for name in ("SIGNED", "SNORM") for code in "bhi"},
    "CL_HALF_FLOAT": "e",
    "CL_FLOAT": "f",
}


@dataclass(frozen=True)
class Data:
    """An endless stream of bytes.

    Its kind is one of PATTERNS, or one of three more. `literal` repeats some bytes. `count` counts up from `start`.
    `result` is an output that the tool cannot compute, such as a kernel's, and `start` then tells one from another.
    """

    kind: str
    start: int = 0
    salt: int = 0
    keep: int = ALL_BITS  # each word of a pattern is ANDed with this
    flip: int = 0  # and then XORed with this
    compared: int = ALL_BITS  # the bits of a word that count; the others are padding
    period: int = 0  # the stream repeats after so many bytes, unless this is 0
    literal: bytes = b""
    element: str = "B"  # the type in which `count` counts

    def word(self, index: int) -> int:
        """One 32-bit word of a pattern, computed as in src/base/pattern.cpp."""
        salt = self.salt + (index >> 32) * 0x85EBCA6B
        if self.kind == "address":
            value = (self.start + index) ^ salt
        elif self.kind == "walking":
            value = 1 << (self.start + index) % 32
        else:
            value = self.start + index * 0x9E3779B1 & ALL_BITS
            value = ((value ^ value >> 16) + salt) * 0xC2B2AE35 & ALL_BITS
            value ^= value >> 16
        return value & self.keep ^ self.flip

    def byte(self, at: int) -> int:
        at = at % self.period if self.period else at
        if self.kind == "literal":
            return self.literal[at % len(self.literal)]
        if self.kind != "count":
            return self.word(at // 4) >> 8 * (at % 4) & 0xFF
        index, within = divmod(at, struct.calcsize(self.element))
        if self.element == "f":
            return struct.pack("<f", self.start + index)[within]
        return self.start + index >> 8 * within & 0xFF

    def read(self, offset: int, size: int) -> bytes:
        return bytes(map(self.byte, range(offset, offset + size)))


@dataclass(frozen=True)
class Segment:
    """A range of memory and its contents: the `size` bytes at `start` are those of `data` from `offset` on."""

    start: int
    size: int
    data: Data
    offset: int = 0

    @property
    def end(self) -> int:
        return self.start + self.size

    def moved(self, distance: int) -> Segment:
        return Segment(self.start + distance, self.size, self.data, self.offset)

    def clipped(self, start: int, end: int) -> Segment:
        """The part of the segment that lies between `start` and `end`."""
        start, end = max(start, self.start), min(end, self.end)
        return Segment(start, end - start, self.data, self.offset + start - self.start)
