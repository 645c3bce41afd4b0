"""Test data as a function of its position, and the C types of the elements that hold it."""

from __future__ import annotations

import struct
from dataclasses import dataclass

ALL_BITS = 0xFFFFFFFF
PATTERNS = ("random", "address", "walking")  # those of src/base/pattern.cpp
# By the letters of Python's struct module.
C_TYPES = {
    "B": "cl_uchar",
    "b": "cl_char",
    "H": "cl_ushort",
    "h": "cl_short",
    "I": "cl_uint",
    "i": "cl_int",
    "f": "cl_float",
}
CHANNEL_TYPES = {
    **{f"CL_{name}_INT{8 * struct.calcsize(code)}": code for name in ("UNSIGNED", "UNORM") for code in "BHI"},
    **{f"CL_{name}_INT{8 * struct.calcsize(code)}": code for name in ("SIGNED", "SNORM") for code in "bhi"},
    "CL_HALF_FLOAT": "e",
    "CL_FLOAT": "f",
}


@dataclass(frozen=True)
class Data:
    """An endless stream of bytes.

    Its kind is one of PATTERNS; `literal`, which repeats some bytes; `count`, which counts up from `start` in elements
    of one type; or `result`, the output of something that the tool cannot compute, of which `start` is the identity.
    """

    kind: str
    start: int = 0
    salt: int = 0
    keep: int = ALL_BITS
    flip: int = 0
    compared: int = ALL_BITS  # the other bits are padding
    period: int = 0
    literal: bytes = b""
    element: str = "B"

    def word(self, index: int) -> int:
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
class Run:
    """The `size` bytes at `start` are those of `data` from `offset` on."""

    start: int
    size: int
    data: Data
    offset: int = 0

    @property
    def end(self) -> int:
        return self.start + self.size

    def moved(self, distance: int) -> Run:
        return Run(self.start + distance, self.size, self.data, self.offset)

    def clipped(self, start: int, end: int) -> Run:
        start, end = max(start, self.start), min(end, self.end)
        return Run(start, end - start, self.data, self.offset + start - self.start)
