"""The edits of kernels: the tests' general kernels become simple copies, and other sources lose what is not needed."""

from __future__ import annotations

import re
import struct
from collections import defaultdict
from dataclasses import replace
from typing import Any

from ..repro.copy_kernels import can_copy_by_kernel
from ..repro.data import ALL_BITS, PATTERNS, Data, Segment
from ..repro.definitions import definitions_in, source_of_kernels
from ..repro.images import Image, image_of
from ..repro.steps import Object, Ref, Step, created_kernels, creators_in

VECTOR_BYTES = 16  # the bytes that a work-item of a pattern kernel takes at a time
CHECKING_KERNELS = ("pattern_check_v1", "pattern_recheck_v1", "pattern_invert_v1", "image_check_v1")
FILLING_KERNELS = ("pattern_fill_v1", "pattern_invert_v1", "image_fill_v1")
COPYING_KERNELS = (
    "copy_bytes_v1",
    "copy_constant",
    "load_2d_image",
    "store_2d_image",
    "load_buffer_image",
    "store_buffer_image",
)
FOLDING_KERNEL = "fold_records_v1"  # it merges the records of a checking kernel


class NotACopy(Exception):
    """The launch does something that a simple copy cannot do."""


def uint4_of(value: object) -> tuple[int, ...]:
    """The four words of a kernel argument of the type uint4."""
    if not isinstance(value, bytes) or len(value) != 16:
        raise NotACopy
    return struct.unpack("<4I", value)


def kernel_name(step: Step, creators: dict[Object, Step]) -> str:
    """The name of the kernel that a step launches, or "" if it launches none."""
    if "NDRangeKernel" not in step.operation or step.illegal:
        return ""
    return str(creators[step.used_of_kind("kernel")[0]].arguments[1]).strip('"')


def region_of_pixels(image: Image, first: int, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The origin and the region of `count` pixels from number `first` on, counted in the order of memory."""
    width, height, depth = image.extent
    y, x = divmod(first, width)
    if (first, count) == (0, width * height * depth):
        return (0, 0, 0), image.extent
    if depth == 1 and (x + count <= width or (x == 0 and count % width == 0)):
        return (x, y, 0), (min(count, width), max(count // width, 1), 1)
    raise NotACopy


class Rewriter:
    """Follows steps one by one, and replaces launches of the tests' kernels by copies that are marked `by_kernel`."""

    def __init__(self, steps: list[Step]) -> None:
        self.creators = creators_in(steps)
        self.arguments: dict[Object, dict[int, Any]] = defaultdict(dict)  # by kernel, its current arguments
        self.host_blocks: dict[tuple[int, int], Object] = {}  # by size and thread
        self.tally_replacements: dict[int, list[Step]] = {}  # by thread, the steps that replace its next `tally` check

    def image(self, ref: Ref) -> Image | None:
        return image_of(self.creators[ref.object]) if ref.object.kind == "image" else None

    def copy_step(self, launch: Step, to: tuple[Ref, int], source: tuple[Ref, int], size: int) -> Step:
        """The copy that replaces a launch. Each side is a reference and an offset in bytes, even for an image."""
        refs = [replace(ref, form="") for ref, _ in (source, to)]
        name, image = "CopyBuffer", self.image(refs[0]) or self.image(refs[1])
        geometry: tuple[Any, ...] = (source[1], to[1], size)
        if image and not can_copy_by_kernel(image):
            raise NotACopy
        if image and refs[0].object.kind == "image":
            name = "CopyImageToBuffer"
            geometry = (*region_of_pixels(image, source[1] // image.pixel_size, size // image.pixel_size), to[1])
        elif image:
            name = "CopyBufferToImage"
            geometry = (source[1], *region_of_pixels(image, to[1] // image.pixel_size, size // image.pixel_size))
        operation, leading = (f"clCommand{name}KHR", 2) if launch.is_recorded else (f"clEnqueue{name}", 1)
        arguments = (*launch.arguments[:leading], *refs, *geometry, *launch.arguments[launch.wait_list_position - 1 :])
        return replace(launch, operation=operation, arguments=arguments, by_kernel=True)

    def rewrite_copying_kernel(self, launch: Step, name: str, arguments: list[Any]) -> Step:
        """The copy that replaces copy_bytes_v1, or a kernel of kernels/copy_methods.cl or kernels/pixels.cl."""
        if match := re.fullmatch(r"(read|write)_\dd\w*_v1", name):
            image = self.image(arguments[0])
            to, source = arguments[:2] if match[1] == "write" else arguments[1::-1]
            return self.copy_step(
                launch, (to, 0), (source, 0), uint4_of(arguments[2])[2] * (image.pixel_size if image else 0)
            )
        if name not in COPYING_KERNELS:
            raise NotACopy
        unit, offsets = 1 if name.startswith("copy") else VECTOR_BYTES, uint4_of(arguments[3])
        to, source = ((offsets[at] | offsets[at + 1] << 32) * unit for at in (0, 2))
        return self.copy_step(launch, (arguments[0], to), (arguments[1], source), uint4_of(arguments[2])[2] * unit)

    def rewrite_pattern_kernel(self, launch: Step, name: str, arguments: list[Any]) -> list[Step]:
        """The steps that replace a kernel which writes or checks a pattern.

        The host stores or compares the pattern instead, and a kernel only copies it between the tested memory and a new
        buffer.
        """
        low, high, vectors, _ = uint4_of(arguments[1])
        start, salt, keep, flip = uint4_of(arguments[2])
        image = self.image(arguments[0])
        tested_memory = (arguments[0], (low + high * (image.extent[0] if image else 1 << 32)) * VECTOR_BYTES)
        size, data = vectors * VECTOR_BYTES, Data(PATTERNS[uint4_of(arguments[3])[0]], start, salt, keep, flip)
        queue, context = launch.arguments[0], self.creators[launch.uses[0]].arguments[0]
        steps = []
        if (key := (size, launch.thread)) not in self.host_blocks:
            self.host_blocks[key] = Object("host")
            steps.append(Step("host", (size, 0), result=self.host_blocks[key]))
        host = Ref(self.host_blocks[key])
        if name in CHECKING_KERNELS:
            copied = Ref(Object("buffer"))
            steps.append(Step("clCreateBuffer", (context, 0, size, "NULL", "&error"), result=copied.object))
            steps.append(self.copy_step(launch, (copied, 0), tested_memory, size))
            self.tally_replacements[launch.thread] = [
                Step("clEnqueueReadBuffer", (queue, copied, "CL_TRUE", 0, size, host, 0, "NULL", "NULL")),
                Step("compare", (host, size), segments=(Segment(0, size, data),)),
                Step("clReleaseMemObject", (copied,)),
            ]
            # A kernel that checks and also fills writes the inverse, and only the first copy gives the launch's event.
            launch = launch.with_argument(len(launch.arguments) - 1, "NULL")
            data = replace(data, flip=data.flip ^ ALL_BITS)
        if name in FILLING_KERNELS:
            filled = Ref(Object("buffer"))
            steps.append(Step("store", (host, size), segments=(Segment(0, size, data),)))
            steps.append(
                Step("clCreateBuffer", (context, "CL_MEM_COPY_HOST_PTR", size, host, "&error"), result=filled.object)
            )
            steps += [self.copy_step(launch, tested_memory, (filled, 0), size), Step("clReleaseMemObject", (filled,))]
        return steps

    def rewritten(self, step: Step, names: set[str]) -> list[Step]:
        """The steps that replace this one, if the kernels with these names are to become copies."""
        name = kernel_name(step, self.creators)
        if step.operation.startswith("clSetKernelArg") and step.uses and not step.illegal:
            self.arguments[step.uses[0]][step.arguments[1]] = step.arguments[-1]
        elif step.operation == "tally" and step.thread in self.tally_replacements:
            return [
                replace(part, fails=step.fails and part.is_check) for part in self.tally_replacements.pop(step.thread)
            ]
        elif name == FOLDING_KERNEL and step.thread in self.tally_replacements:
            return []
        elif name in names and all(created.kind != "command" for created in step.creates):
            arguments = [self.arguments[step.used_of_kind("kernel")[0]].get(index) for index in range(4)]
            is_pattern_kernel = name in (*CHECKING_KERNELS, *FILLING_KERNELS) and not step.is_recorded
            if all(isinstance(memory, Ref) for memory in arguments[: 1 if is_pattern_kernel else 2]):
                try:
                    return (
                        self.rewrite_pattern_kernel(step, name, arguments)
                        if is_pattern_kernel
                        else [self.rewrite_copying_kernel(step, name, arguments)]
                    )
                except NotACopy:
                    pass
        return [step]


def launched_kernels(steps: list[Step]) -> list[str]:
    creators = creators_in(steps)
    return [name for name in dict.fromkeys(kernel_name(step, creators) for step in steps) if name]


def with_kernels_as_copies(steps: list[Step], names: set[str]) -> list[Step]:
    """Replaces the launches of these kernels by copies that are marked `by_kernel`, where those do the same."""
    rewriter = Rewriter(steps)
    return [
        replace(part, line=step.line, thread=step.thread) if part is not step else step
        for step in steps
        for part in rewriter.rewritten(step, names)
    ]


def unused_kernels(steps: list[Step]) -> list[tuple[Object, str]]:
    """The kernels that an OpenCL program has in its source but that no step creates, each with its program."""
    return [
        (step.creates[0], name)
        for step in steps
        for definition in definitions_in(list(step.source))
        for name in sorted(definition.names - created_kernels(steps, step))
        if definition.is_kernel
    ]


def without_kernels(steps: list[Step], to_delete: list[tuple[Object, str]]) -> list[Step]:
    """Removes these unused kernels from their sources, and with them comments and all that no other kernel needs."""

    def shortened(step: Step) -> Step:
        kept_names = {name for _, name in set(unused_kernels([step])) - set(to_delete)} | created_kernels(steps, step)
        lines = (re.sub(r"\s*//.*", "", line) for line in source_of_kernels(step.source, kept_names))
        return replace(step, source=tuple(filter(None, lines)) or ("",))

    return [shortened(step) if step.source else step for step in steps]


def with_empty_kernels(steps: list[Step]) -> list[Step]:
    """Empties the body of every kernel, unless the steps have a check, which may depend on a kernel's output.

    Kernels are not emptied one by one, since one may rely on what another wrote.
    """

    def emptied(step: Step) -> Step:
        lines: list[str] = []
        for definition in definitions_in(list(step.source)):
            lines += (
                [" ".join(definition.code.partition("{")[0].split()) + " {}"]
                if definition.is_kernel
                else definition.lines
            )
        return replace(step, source=source_of_kernels(lines, created_kernels(steps, step)))

    has_macros = any(definition.is_macro_call for step in steps for definition in definitions_in(list(step.source)))
    if has_macros or any(step.is_check or step.operation == "clCreateProgramWithBinary" for step in steps):
        return steps
    return [emptied(step) if step.source else step for step in steps]


def stores_in_kernels(steps: list[Step]) -> list[tuple[Object, int]]:
    """The source lines that only store to global memory, each as its program and its index.

    There are none to delete if a check or another launch could read what they store.
    """
    if any(step.is_check for step in steps) or sum("NDRangeKernel" in step.operation for step in steps) > 1:
        return []
    found = []
    for step in steps:
        pointers = set(re.findall(r"global \w+\* (\w+)[,)]", " ".join(step.source)))
        for at, (previous_line, line) in enumerate(zip(step.source, step.source[1:]), 1):
            store = re.fullmatch(r"\s*(\w+)\[[^=;]*\] [-+^|&]?= [^=;]*;", line)
            if store and store[1] in pointers and "++" not in line and previous_line.endswith((";", "{", "}")):
                found.append((step.creates[0], at))
    return found


def without_lines(steps: list[Step], to_delete: list[tuple[Object, int]]) -> list[Step]:
    """Removes these lines from the sources of their OpenCL programs."""

    def shortened(step: Step) -> Step:
        return replace(
            step, source=tuple(line for at, line in enumerate(step.source) if (step.result, at) not in to_delete)
        )

    return [shortened(step) if step.source else step for step in steps]
