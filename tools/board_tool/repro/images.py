"""The format and the shape of an image, from the call that created it."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from .data import CHANNEL_TYPES
from .steps import Ref, Step

PACKED_PIXEL_SIZES = {
    "CL_UNORM_SHORT_565": 2,
    "CL_UNORM_SHORT_555": 2,
    "CL_UNORM_INT_101010": 4,
    "CL_UNORM_INT_101010_2": 4,
}
ONE_CHANNEL_ORDERS = ("INTENSITY", "LUMINANCE", "DEPTH")


@dataclass(frozen=True)
class Image:
    type: str  # 1D, 1D_BUFFER, 1D_ARRAY, 2D, 2D_ARRAY or 3D
    order: str  # the channel order without CL_, such as RGBA
    channel_type: str
    extent: tuple[int, int, int]  # the region of the whole image; an array's layers are its last dimension
    row_pitch: int  # this and the next are the pitches that the creating call was given
    slice_pitch: int
    buffer: Ref | None  # the buffer that the image was created on

    @property
    def channels(self) -> str:
        """One letter for each channel, in the order in which they lie in memory."""
        return "R" if self.order in ONE_CHANNEL_ORDERS else self.order.lstrip("s")

    @property
    def element(self) -> str:
        """A channel's type, as a format character of the struct module. It is empty for a packed format."""
        return CHANNEL_TYPES.get(self.channel_type, "")

    @property
    def pixel_size(self) -> int:
        """The bytes in a pixel, or 0 for a format that the tool does not know."""
        return PACKED_PIXEL_SIZES.get(self.channel_type) or struct.calcsize(self.element) * len(self.channels)

    @property
    def has_unpacked_rgba_channels(self) -> bool:
        """Whether the channels are only R, G, B or A, and neither packed nor sRGB."""
        return self.element != "" and self.order == self.channels and set(self.order) <= set("RGBA")


def image_of(step: Step) -> Image:
    parameters = step.parameters
    if "description" in parameters:
        kind, width, height, depth, layers, row_pitch, slice_pitch, _, _, buffer = parameters["description"]
        kind = str(kind).removeprefix("CL_MEM_OBJECT_IMAGE")
    else:
        kind, width, height, depth, layers = (
            step.operation[-2:],
            parameters["width"],
            parameters["height"],
            parameters.get("depth", 1),
            0,
        )
        row_pitch, slice_pitch, buffer = parameters["row"], parameters.get("slice", 0), None
    rows = layers if kind == "1D_ARRAY" else 1 if kind.startswith("1D") else height
    slices = layers if kind == "2D_ARRAY" else depth if kind == "3D" else 1
    order, channel_type = map(str, parameters["format"])
    buffer = buffer if isinstance(buffer, Ref) else None
    return Image(kind, order.removeprefix("CL_"), channel_type, (width, rows, slices), row_pitch, slice_pitch, buffer)


def images_in(steps: list[Step]) -> list[Image]:
    return [image_of(step) for step in steps if step.result and step.result.kind == "image" and not step.illegal]
