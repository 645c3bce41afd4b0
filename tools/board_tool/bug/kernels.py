"""Smaller kernels: the tests' general ones become plain copies, and the others lose what they do not need."""

from __future__ import annotations

import re
import struct
from collections import defaultdict
from dataclasses import replace
from typing import Any

from ..repro.copy_kernels import can_convert
from ..repro.data import PATTERNS, Data, Run
from ..repro.definitions import definitions_in, source_for
from ..repro.images import Image, image_of
from ..repro.steps import Object, Ref, Step, makers_in

VECTOR = 16  # the bytes that a work-item of a pattern kernel takes at a time
CHECKERS = ("pattern_check_v1", "pattern_recheck_v1", "pattern_invert_v1", "image_check_v1")
FILLERS = ("pattern_fill_v1", "pattern_invert_v1", "image_fill_v1")
MOVES = ("copy_bytes_v1", "copy_constant", "load_2d_image", "store_2d_image", "load_buffer_image", "store_buffer_image")
FOLD = "fold_records_v1"


class NoCopy(Exception):
    """The launch does something that no plain copy does."""


def words(value: object) -> tuple[int, ...]:
    if not isinstance(value, bytes) or len(value) != 16:
        raise NoCopy
    return struct.unpack("<4I", value)


def kernel_name(step: Step, makers: dict[Object, Step]) -> str:
    """That of the kernel which a step launches, if it launches one."""
    if "NDRangeKernel" not in step.verb or step.illegal:
        return ""
    return str(makers[step.of_kind("kernel")[0]].arguments[1]).strip('"')


def box_of(image: Image, first: int, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The origin and the region of some pixels in the order of memory."""
    width, height, depth = image.extent
    y, x = divmod(first, width)
    if (first, count) == (0, width * height * depth):
        return (0, 0, 0), image.extent
    if depth == 1 and (x + count <= width or (x == 0 and count % width == 0)):
        return (x, y, 0), (min(count, width), max(count // width, 1), 1)
    raise NoCopy


class Rewriter:
    def __init__(self, steps: list[Step]) -> None:
        self.makers = makers_in(steps)
        self.arguments: dict[Object, dict[int, Any]] = defaultdict(dict)
        self.blocks: dict[tuple[int, int], Object] = {}  # by size and thread
        self.at_tally: dict[int, list[Step]] = {}  # by thread

    def image(self, ref: Ref) -> Image | None:
        return image_of(self.makers[ref.object]) if ref.object.kind == "image" else None

    def copy(self, launch: Step, to: tuple[Ref, int], source: tuple[Ref, int], size: int) -> Step:
        """In place of the launch. Each side comes with its offset in bytes, also an image."""
        refs = [replace(ref, form="") for ref, _ in (source, to)]
        name, image = "CopyBuffer", self.image(refs[0]) or self.image(refs[1])
        rest: tuple[Any, ...] = (source[1], to[1], size)
        if image and not can_convert(image):
            raise NoCopy
        if image and refs[0].object.kind == "image":
            name, rest = (
                "CopyImageToBuffer",
                (*box_of(image, source[1] // image.pixel_size, size // image.pixel_size), to[1]),
            )
        elif image:
            name, rest = (
                "CopyBufferToImage",
                (source[1], *box_of(image, to[1] // image.pixel_size, size // image.pixel_size)),
            )
        verb, first = (f"clCommand{name}KHR", 2) if launch.is_recorded else (f"clEnqueue{name}", 1)
        arguments = (*launch.arguments[:first], *refs, *rest, *launch.arguments[launch.wait_list_position - 1 :])
        return replace(launch, verb=verb, arguments=arguments, by_kernel=True)

    def move(self, launch: Step, name: str, given: list[Any]) -> Step:
        """The kernels of kernels/copy_methods.cl and pixels.cl, and copy_bytes_v1."""
        if match := re.fullmatch(r"(read|write)_\dd\w*_v1", name):
            image = self.image(given[0])
            to, source = given[:2] if match[1] == "write" else given[1::-1]
            return self.copy(launch, (to, 0), (source, 0), words(given[2])[2] * (image.pixel_size if image else 0))
        if name not in MOVES:
            raise NoCopy
        unit, offsets = 1 if name.startswith("copy") else VECTOR, words(given[3])
        to, source = ((offsets[at] | offsets[at + 1] << 32) * unit for at in (0, 2))
        return self.copy(launch, (given[0], to), (given[1], source), words(given[2])[2] * unit)

    def sweep(self, launch: Step, name: str, given: list[Any]) -> list[Step]:
        """The host makes or compares the pattern, and a kernel copies it from or to a buffer of its own."""
        (low, high, vectors, _), (start, salt, keep, flip) = words(given[1]), words(given[2])
        image = self.image(given[0])
        place = (given[0], (low + high * (image.extent[0] if image else 1 << 32)) * VECTOR)
        size, data = vectors * VECTOR, Data(PATTERNS[words(given[3])[0]], start, salt, keep, flip)
        queue, context = launch.arguments[0], self.makers[launch.uses[0]].arguments[0]
        steps = []
        if (key := (size, launch.thread)) not in self.blocks:
            self.blocks[key] = Object("host")
            steps.append(Step("host", (size, 0), result=self.blocks[key]))
        host = Ref(self.blocks[key])
        if name in CHECKERS:
            copied = Ref(Object("buffer"))
            steps.append(Step("clCreateBuffer", (context, 0, size, "NULL", "&error"), result=copied.object))
            steps.append(self.copy(launch, (copied, 0), place, size))
            self.at_tally[launch.thread] = [
                Step("clEnqueueReadBuffer", (queue, copied, "CL_TRUE", 0, size, host, 0, "NULL", "NULL")),
                Step("compare", (host, size), runs=(Run(0, size, data),)),
                Step("clReleaseMemObject", (copied,)),
            ]
            launch, data = (
                launch.with_argument(-1 % len(launch.arguments), "NULL"),
                replace(data, flip=data.flip ^ 0xFFFFFFFF),
            )
        if name in FILLERS:
            filled = Ref(Object("buffer"))
            steps.append(Step("store", (host, size), runs=(Run(0, size, data),)))
            steps.append(
                Step("clCreateBuffer", (context, "CL_MEM_COPY_HOST_PTR", size, host, "&error"), result=filled.object)
            )
            steps += [self.copy(launch, place, (filled, 0), size), Step("clReleaseMemObject", (filled,))]
        return steps

    def rewritten(self, step: Step, names: set[str]) -> list[Step]:
        name = kernel_name(step, self.makers)
        if step.verb.startswith("clSetKernelArg") and step.uses and not step.illegal:
            self.arguments[step.uses[0]][step.arguments[1]] = step.arguments[-1]
        elif step.verb == "tally" and step.thread in self.at_tally:
            return [replace(part, fails=step.fails and part.is_check) for part in self.at_tally.pop(step.thread)]
        elif name == FOLD and step.thread in self.at_tally:
            return []
        elif name in names and all(made.kind != "command" for made in step.makes):
            given = [self.arguments[step.of_kind("kernel")[0]].get(index) for index in range(4)]
            is_sweep = name in (*CHECKERS, *FILLERS) and not step.is_recorded
            if all(isinstance(memory, Ref) for memory in given[: 1 if is_sweep else 2]):
                try:
                    return self.sweep(step, name, given) if is_sweep else [self.move(step, name, given)]
                except NoCopy:
                    pass
        return [step]


def launched_kernels(steps: list[Step]) -> list[str]:
    makers = makers_in(steps)
    return [name for name in dict.fromkeys(kernel_name(step, makers) for step in steps) if name]


def with_plain_kernels(steps: list[Step], names: set[str]) -> list[Step]:
    """The launches of these kernels as copies `by_kernel`, where that does the same."""
    rewriter = Rewriter(steps)
    return [
        replace(part, line=step.line, thread=step.thread) if part is not step else step
        for step in steps
        for part in rewriter.rewritten(step, names)
    ]


def created_kernels(steps: list[Step], program: Step) -> set[str]:
    users = [step for step in steps if step.verb == "clCreateKernel" and step.uses == program.makes]
    return {user.arguments[1].strip('"') for user in users}


def unused_kernels(steps: list[Step]) -> list[tuple[Object, str]]:
    """The kernels that a program has in its source, but that no step creates."""
    return [
        (step.makes[0], name)
        for step in steps
        for definition in definitions_in(list(step.source))
        for name in sorted(definition.names - created_kernels(steps, step))
        if definition.is_kernel
    ]


def without_kernels(steps: list[Step], doomed: list[tuple[Object, str]]) -> list[Step]:
    def cut(step: Step) -> Step:
        left = {name for program, name in set(unused_kernels([step])) - set(doomed)} | created_kernels(steps, step)
        lines = (re.sub(r"\s*//.*", "", line) for line in source_for(step.source, left))
        return replace(step, source=tuple(filter(None, lines)) or ("",))

    return [cut(step) if step.source else step for step in steps]


def with_empty_kernels(steps: list[Step]) -> list[Step]:
    """All of them or none, since one kernel may rely on what another wrote. No check may depend on them."""

    def emptied(step: Step) -> Step:
        lines: list[str] = []
        for one in definitions_in(list(step.source)):
            lines += [" ".join(one.code.partition("{")[0].split()) + " {}"] if one.is_kernel else one.lines
        return replace(step, source=source_for(lines, created_kernels(steps, step)))

    has_macros = any(one.is_instance for step in steps for one in definitions_in(list(step.source)))
    if has_macros or any(step.is_check or step.verb == "clCreateProgramWithBinary" for step in steps):
        return steps
    return [emptied(step) if step.source else step for step in steps]


def stores_in_kernels(steps: list[Step]) -> list[tuple[Object, int]]:
    """Lines that only store to global memory. They can go if no check and no other launch reads what they wrote."""
    if any(step.is_check for step in steps) or sum("NDRangeKernel" in step.verb for step in steps) > 1:
        return []
    found = []
    for step in steps:
        pointers = set(re.findall(r"global \w+\* (\w+)[,)]", " ".join(step.source)))
        for at, (before, line) in enumerate(zip(step.source, step.source[1:]), 1):
            store = re.fullmatch(r"\s*(\w+)\[[^=;]*\] [-+^|&]?= [^=;]*;", line)
            if store and store[1] in pointers and "++" not in line and before.endswith((";", "{", "}")):
                found.append((step.makes[0], at))
    return found


def without_lines(steps: list[Step], doomed: list[tuple[Object, int]]) -> list[Step]:
    def cut(step: Step) -> Step:
        return replace(
            step, source=tuple(line for at, line in enumerate(step.source) if (step.result, at) not in doomed)
        )

    return [cut(step) if step.source else step for step in steps]
