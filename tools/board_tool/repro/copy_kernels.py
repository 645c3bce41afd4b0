"""A copy that is marked `by_kernel`, as the calls that build and launch the smallest kernel for it."""

from __future__ import annotations

import struct
from dataclasses import replace

from .data import C_TYPES
from .images import Image, image_of
from .steps import NoProgram, Object, Ref, Step, makers_in

SETTERS = {
    "svm": "clSetKernelArgSVMPointer",
    "host": "clSetKernelArgSVMPointer",
    "usm": "clSetKernelArgMemPointerINTEL",
    "address": "clSetKernelArgDevicePointerEXT",
}
LANES = dict(zip("RGBA", "xyzw"))


def plus(number: int, text: str) -> str:
    return f"{number} + {text}" if number else text


def can_convert(image: Image) -> bool:
    return image.has_plain_channels and "SNORM" not in image.channel_type


def pixel_kernel(image: Image, origin: tuple[int, ...], region: tuple[int, ...], offset: int, reads: bool) -> list[str]:
    """Between an image and a buffer that has its pixels in their own encoding."""
    is_half, size, channels = image.element == "e", struct.calcsize(image.element), image.channels
    if offset % size != 0:
        raise NoProgram("a kernel cannot address such an offset")
    element = "half" if is_half else C_TYPES[image.element].removeprefix("cl_")
    scale = (1 << 8 * size) - 1 if "UNORM" in image.channel_type else 0
    lanes = "float" if scale or image.element in "ef" else "int" if image.element.islower() else "uint"
    suffix = {"float": "f", "int": "i", "uint": "ui"}[lanes]
    count = {"1D": 1, "1D_BUFFER": 1, "1D_ARRAY": 2, "2D": 2}.get(image.type, 3)
    coordinates = ", ".join(map(plus, origin, "xyz"[:count]))
    place = (coordinates, f"(int2)({coordinates})", f"(int4)({coordinates}, 0)")[count - 1]
    index = ("x", f"(y * {region[0]} + x)", f"((z * {region[1]} + y) * {region[0]} + x)")[count - 1]
    ids = ", ".join(f"{name} = get_global_id({at})" for at, name in enumerate("xyz"[:count]))
    start = f"  int {ids}, i = {plus(offset // size, f'{index} * {len(channels)}')};"
    slots = {LANES[channel]: f"i + {at}" if at else "i" for at, channel in enumerate(channels)}
    kind = f"image{image.type.lower()}_t"
    if reads:
        store = "to[{at}] = rint(p.{lane} * {scale});" if scale else "to[{at}] = p.{lane};"
        store = "vstore_half(p.{lane}, {at}, to);" if is_half else store
        stores = " ".join(store.format(lane=lane, at=at, scale=scale) for lane, at in slots.items())
        head = f"kernel void copy(global {element} *to, read_only {kind} from) {{"
        return [head, start, f"  {lanes}4 p = read_image{suffix}(from, {place});", f"  {stores}", "}"]
    # A quarter step upwards gives the same integer whether the device rounds or truncates.
    load = "vload_half({}, from)" if is_half else f"(from[{{}}] + 0.25f) / {scale}" if scale else "from[{}]"
    values = ", ".join(load.format(slots[lane]) if lane in slots else "0" for lane in "xyzw")
    head = f"kernel void copy(write_only {kind} to, global const {element} *from) {{"
    extension = ["#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable"] * (image.type == "3D")
    return [*extension, head, start, f"  write_image{suffix}(to, {place}, ({lanes}4)({values}));", "}"]


def kernel_for(step: Step, makers: dict[Object, Step]) -> tuple[list[str], tuple[int, ...]]:
    """The source and the global work size."""
    named = step.named
    for side, other in (("source", "target"), ("target", "source")):
        if named[side].object.kind == "image":
            image, region = image_of(makers[named[side].object]), named["region"]
            source = pixel_kernel(image, named[f"{side}_origin"], region, named[f"{other}_origin"], side == "source")
            return source, region[: 3 if region[2] > 1 else 2 if region[1] > 1 else 1]
    to, start = (plus(named[f"{side}_origin"], "get_global_id(0)") for side in ("target", "source"))
    head = "kernel void copy(global uchar *to, global const uchar *from) {"
    return [head, f"  to[{to}] = from[{start}];", "}"], (named["region"],)


def setting(kernel: Object, index: int, memory: Ref) -> Step:
    if memory.object.kind in SETTERS:
        return Step(SETTERS[memory.object.kind], (Ref(kernel), index, memory))
    return Step("clSetKernelArg", (Ref(kernel), index, 8, replace(memory, form="&")))


def with_kernels_written_out(steps: list[Step]) -> list[Step]:
    """Each program is built as soon as its context exists, so that no build changes the timing of the commands."""
    makers = makers_in(steps)
    kernels: dict[tuple[Ref, tuple[str, ...], int], Object] = {}
    builds: dict[Object, list[Step]] = {}
    written = []
    for step in steps:
        if not step.by_kernel:
            written.append(step)
            continue
        source, size = kernel_for(step, makers)
        queue = next(iter(step.of_kind("queue") or makers[step.uses[0]].of_kind("queue")))
        context = makers[queue].arguments[0]
        # Threads must not share a kernel object.
        if (key := (context, tuple(source), step.thread)) not in kernels:
            program, kernels[key] = Object("program"), Object("kernel")
            builds.setdefault(context.object, []).extend(
                [
                    Step("clCreateProgramWithSource", (context,), result=program, source=key[1]),
                    Step("clBuildProgram", (Ref(program), 0, "NULL", "NULL", "NULL", "NULL")),
                    Step("clCreateKernel", (Ref(program), '"copy"', "&error"), result=kernels[key]),
                ]
            )
        for index, side in enumerate(("target", "source")):
            written.append(replace(setting(kernels[key], index, step.named[side]), thread=step.thread))
        verb, first = "clEnqueueNDRangeKernel", step.arguments[:1]
        if step.is_recorded:
            verb, first = "clCommandNDRangeKernelKHR", (*step.arguments[:2], "NULL")
        dispatch = (Ref(kernels[key]), len(size), "NULL", size, "NULL")
        arguments = (*first, *dispatch, *step.arguments[step.wait_list_position - 1 :])
        written.append(replace(step, verb=verb, arguments=arguments, by_kernel=False))
    return [part for step in written for part in (step, *builds.get(step.result or Object(""), ()))]
