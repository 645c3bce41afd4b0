"""The image format, image type and operation that the name of a case stands for."""

from __future__ import annotations

import re
from dataclasses import dataclass

FORMAT = re.compile(r"[a-z_]+\.(?:[su]norm_\w+|(?:un)?signed_int\w+|half_float|float)(?=\.|$)")
TEST = re.compile(r"image_(?:(1d_array|1d_buffer|2d_array|[123]d)_)?(\w+)")


@dataclass(frozen=True)
class ImageCase:
    format: str  # channel order and data type: rgba.float
    image_type: str  # empty if the test's name has none
    operation: str


def image_case(test: str, case: str) -> ImageCase | None:
    """None unless the case is one of an image test's formats, such as image_2d_copy/rgba.float."""
    parts, image_format = TEST.fullmatch(test), FORMAT.match(case)
    return ImageCase(image_format[0], parts[1] or "", parts[2]) if parts and image_format else None
