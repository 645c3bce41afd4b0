"""Expands a copy that is marked `by_kernel` into the calls that build and launch the smallest kernel for it."""

from __future__ import annotations

import struct
from dataclasses import replace

from .data import C_TYPES
from .images import Image, image_of
from .steps import NoReproducer, Object, Ref, Step, creators_in

POINTER_SETTERS = {
    "svm": "clSetKernelArgSVMPointer",
    "host": "clSetKernelArgSVMPointer",
    "usm": "clSetKernelArgMemPointerINTEL",
    "address": "clSetKernelArgDevicePointerEXT",
}
COMPONENTS = dict(zip("RGBA", "xyzw"))


def plus(number: int, text: str) -> str:
    """The C expression `number + text`, or only `text` if the number is 0."""
    return f"{number} + {text}" if number else text


def can_copy_by_kernel(image: Image) -> bool:
    """Whether pixel_kernel() can copy the image's pixels exactly."""
    return image.has_unpacked_rgba_channels and "SNORM" not in image.channel_type


def pixel_kernel(
    image: Image, origin: tuple[int, ...], region: tuple[int, ...], offset: int, reads_image: bool
) -> list[str]:
    """The source of a kernel that copies a region between an image and a buffer.

    The buffer holds the pixels from `offset` on, in the image's own format, as a copy command would store them.
    """
    is_half, size, channels = image.element == "e", struct.calcsize(image.element), image.channels
    if offset % size != 0:
        raise NoReproducer("a kernel cannot address such an offset")
    element = "half" if is_half else C_TYPES[image.element].removeprefix("cl_")
    scale = (1 << 8 * size) - 1 if "UNORM" in image.channel_type else 0
    component_type = "float" if scale or image.element in "ef" else "int" if image.element.islower() else "uint"
    suffix = {"float": "f", "int": "i", "uint": "ui"}[component_type]
    dimensions = {"1D": 1, "1D_BUFFER": 1, "1D_ARRAY": 2, "2D": 2}.get(image.type, 3)
    coordinates = ", ".join(map(plus, origin, "xyz"[:dimensions]))
    coordinate = (coordinates, f"(int2)({coordinates})", f"(int4)({coordinates}, 0)")[dimensions - 1]
    index = ("x", f"(y * {region[0]} + x)", f"((z * {region[1]} + y) * {region[0]} + x)")[dimensions - 1]
    ids = ", ".join(f"{name} = get_global_id({at})" for at, name in enumerate("xyz"[:dimensions]))
    declarations = f"  int {ids}, i = {plus(offset // size, f'{index} * {len(channels)}')};"
    indexes = {COMPONENTS[channel]: f"i + {at}" if at else "i" for at, channel in enumerate(channels)}
    kind = f"image{image.type.lower()}_t"
    if reads_image:
        store = "to[{at}] = rint(p.{lane} * {scale});" if scale else "to[{at}] = p.{lane};"
        store = "vstore_half(p.{lane}, {at}, to);" if is_half else store
        stores = " ".join(store.format(lane=lane, at=at, scale=scale) for lane, at in indexes.items())
        head = f"kernel void copy(global {element} *to, read_only {kind} from) {{"
        return [
            head,
            declarations,
            f"  {component_type}4 p = read_image{suffix}(from, {coordinate});",
            f"  {stores}",
            "}",
        ]
    # With 0.25 added, a normalized value converts back to the same integer whether the device rounds or truncates.
    load = "vload_half({}, from)" if is_half else f"(from[{{}}] + 0.25f) / {scale}" if scale else "from[{}]"
    values = ", ".join(load.format(indexes[lane]) if lane in indexes else "0" for lane in "xyzw")
    head = f"kernel void copy(write_only {kind} to, global const {element} *from) {{"
    extension = ["#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable"] * (image.type == "3D")
    return [
        *extension,
        head,
        declarations,
        f"  write_image{suffix}(to, {coordinate}, ({component_type}4)({values}));",
        "}",
    ]


def kernel_for(step: Step, creators: dict[Object, Step]) -> tuple[list[str], tuple[int, ...]]:
    """The source and the global work size of the kernel that makes the step's copy."""
    parameters = step.parameters
    for side, other in (("source", "target"), ("target", "source")):
        if parameters[side].object.kind == "image":
            image, region = image_of(creators[parameters[side].object]), parameters["region"]
            source = pixel_kernel(
                image, parameters[f"{side}_origin"], region, parameters[f"{other}_origin"], side == "source"
            )
            return source, region[: 3 if region[2] > 1 else 2 if region[1] > 1 else 1]
    to, start = (plus(parameters[f"{side}_origin"], "get_global_id(0)") for side in ("target", "source"))
    head = "kernel void copy(global uchar *to, global const uchar *from) {"
    return [head, f"  to[{to}] = from[{start}];", "}"], (parameters["region"],)


def argument_step(kernel: Object, index: int, memory: Ref) -> Step:
    """The step that sets a kernel's argument to a memory object or a pointer."""
    if memory.object.kind in POINTER_SETTERS:
        return Step(POINTER_SETTERS[memory.object.kind], (Ref(kernel), index, memory))
    return Step("clSetKernelArg", (Ref(kernel), index, 8, replace(memory, form="&")))


def with_copy_kernels_expanded(steps: list[Step]) -> list[Step]:
    """Replaces each copy that is marked `by_kernel` with the launch of a kernel.

    Each OpenCL program is built as soon as its context exists, so that no build changes the timing of the commands.
    """
    creators = creators_in(steps)
    kernels: dict[tuple[Ref, tuple[str, ...], int], Object] = {}
    builds: dict[Object, list[Step]] = {}
    expanded = []
    for step in steps:
        if not step.by_kernel:
            expanded.append(step)
            continue
        source, size = kernel_for(step, creators)
        queue = next(iter(step.used_of_kind("queue") or creators[step.uses[0]].used_of_kind("queue")))
        context = creators[queue].arguments[0]
        # Each thread gets a kernel object of its own, since clSetKernelArg is not thread-safe.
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
            expanded.append(replace(argument_step(kernels[key], index, step.parameters[side]), thread=step.thread))
        operation, leading_arguments = "clEnqueueNDRangeKernel", step.arguments[:1]
        if step.is_recorded:
            operation, leading_arguments = "clCommandNDRangeKernelKHR", (*step.arguments[:2], "NULL")
        dispatch = (Ref(kernels[key]), len(size), "NULL", size, "NULL")
        arguments = (*leading_arguments, *dispatch, *step.arguments[step.wait_list_position - 1 :])
        expanded.append(replace(step, operation=operation, arguments=arguments, by_kernel=False))
    return [part for step in expanded for part in (step, *builds.get(step.result or Object(""), ()))]
