"""The format and the shape of an image, from the call that made it."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from .data import CHANNEL_TYPES
from .steps import Ref, Step

PACKED_PIXELS = {"CL_UNORM_SHORT_565": 2, "CL_UNORM_SHORT_555": 2, "CL_UNORM_INT_101010": 4, "CL_UNORM_INT_101010_2": 4}
ONE_CHANNEL = ("INTENSITY", "LUMINANCE", "DEPTH")


@dataclass(frozen=True)
class Image:
    type: str  # 1D, 1D_BUFFER, 1D_ARRAY, 2D, 2D_ARRAY or 3D
    order: str  # without CL_
    channel_type: str
    extent: tuple[int, int, int]  # as in a region: an array's layers are its last dimension
    row: int  # the pitches that the call gave
    slice: int
    buffer: Ref | None

    @property
    def channels(self) -> str:
        """In the order in which they lie in memory."""
        return "R" if self.order in ONE_CHANNEL else self.order.lstrip("s")

    @property
    def element(self) -> str:
        """A channel's letter in Python's struct module. Empty if the channels are packed."""
        return CHANNEL_TYPES.get(self.channel_type, "")

    @property
    def pixel_size(self) -> int:
        """0 for a format that the tool does not know."""
        return PACKED_PIXELS.get(self.channel_type) or struct.calcsize(self.element) * len(self.channels)

    @property
    def has_plain_channels(self) -> bool:
        return self.element != "" and self.order == self.channels and set(self.order) <= set("RGBA")


def image_of(step: Step) -> Image:
    named = step.named
    if "description" in named:
        kind, width, height, depth, layers, row, slice_pitch, _, _, buffer = named["description"]
        kind = str(kind).removeprefix("CL_MEM_OBJECT_IMAGE")
    else:
        kind, width, height, depth, layers = step.verb[-2:], named["width"], named["height"], named.get("depth", 1), 0
        row, slice_pitch, buffer = named["row"], named.get("slice", 0), None
    rows = layers if kind == "1D_ARRAY" else 1 if kind.startswith("1D") else height
    slices = layers if kind == "2D_ARRAY" else depth if kind == "3D" else 1
    order, channel_type = map(str, named["format"])
    buffer = buffer if isinstance(buffer, Ref) else None
    return Image(kind, order.removeprefix("CL_"), channel_type, (width, rows, slices), row, slice_pitch, buffer)


def images_in(steps: list[Step]) -> list[Image]:
    return [image_of(step) for step in steps if step.result and step.result.kind == "image" and not step.illegal]
