"""The ways to make a reproducer simpler. Each edit is only a proposal: the model and a run decide whether it stays."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..repro.data import ALL_BITS, Data, Segment
from ..repro.host_memory import common_channel_type
from ..repro.images import images_in
from ..repro.reproducer import with_dependencies
from ..repro.steps import MEMORY_OBJECTS, Object, Ref, Step, creators_in, with_changed_refs

# The edited steps, and a description of the edit for the report's "Passes when", such as "on the parent buffer".
Edit = tuple[list[Step], str]
SIZE_PARAMETERS = ("region", "size", "width", "height", "depth")
RESTRICTING_FLAGS = ("READ_ONLY", "WRITE_ONLY", "NO_ACCESS", "0x")  # a flag that is a number belongs to an extension


def updated_wait_list(step: Step, deleted: dict[Object, list[Object]]) -> list[Object]:
    """The step's wait list, in which the event of a deleted command gives way to what that command waited for."""
    return [awaited for event in step.wait_list for awaited in deleted.get(event, [event])]


def without_deleted_objects(step: Step, deleted: dict[Object, list[Object]]) -> Step | None:
    """The step with the deleted objects taken out of its lists, or None if it cannot do without one of them."""
    if step.is_command or step.is_recorded:
        step = step.with_list(step.wait_list_position, updated_wait_list(step, deleted))
    position = {"clWaitForEvents": 1, "clEnqueueMigrateMemObjects": 2}.get(step.operation)
    if position and isinstance(step.arguments[position], tuple) and not step.illegal:
        remaining = [ref.object for ref in step.arguments[position] if ref.object not in deleted]
        step = step.with_list(position, remaining) if remaining else step
    return None if deleted.keys() & step.uses else step


def without_steps(steps: list[Step], to_delete: list[Step]) -> list[Step]:
    """Deletes these steps, and all steps that need an object which a deleted one creates."""
    chosen = set(to_delete)
    deleted: dict[Object, list[Object]] = {}  # the deleted objects, each event with those that replace it in wait lists
    remaining = []
    for step in steps:
        kept = (
            None if step in chosen else without_deleted_objects(step, deleted) if deleted.keys() & step.uses else step
        )
        if kept:
            remaining.append(kept)
        else:
            wait_list = updated_wait_list(step, deleted)
            deleted.update(
                {created: wait_list if created.kind in ("event", "point") else [] for created in step.creates}
            )
    return remaining


def creates_object(step: Step) -> bool:
    """Whether the step's purpose is to create an object. A map also returns one, but counts as a command."""
    return step.result is not None and not step.is_command


def actions_in(steps: list[Step]) -> list[Step]:
    """The steps that do something other than creating an object."""
    return [step for step in steps if not creates_object(step)]


def can_be_copy_command(step: Step) -> bool:
    """Whether the step is a copy by a kernel that an ordinary copy command could make too."""
    return step.by_kernel and all(step.parameters[side].object.kind in MEMORY_OBJECTS for side in ("source", "target"))


def without_unused(steps: list[Step]) -> list[Step]:
    """Deletes the objects that no command and no check needs."""
    wanted = [step for step in steps if step.is_command or step.is_recorded or step.is_check or step.fails]
    kernels = {kernel for step in wanted for kernel in step.used_of_kind("kernel")}
    wanted += [step for step in steps if step.operation.startswith("clSetKernel") and kernels.intersection(step.uses)]
    needed = set(with_dependencies(wanted, steps))
    unused = [
        step for step in steps if creates_object(step) and step not in needed and step.operation != "clCreateContext"
    ]
    return without_steps(steps, unused)


def with_step_replaced(steps: list[Step], old: Step, new: Step) -> list[Step]:
    return [new if step is old else step for step in steps]


def with_object_replaced(steps: list[Step], old: Object, new: Object) -> list[Step]:
    """Makes commands, flushes and finishes use the object `new` in place of `old`, which is deleted.

    If `new` is the parent of a sub-buffer, the origins are moved so that the commands still name the same bytes.
    """
    creator = creators_in(steps)[old]
    distance = creator.parameters["buffer_region"][0] if new in creator.uses else 0

    def changed(step: Step) -> Step:
        for side in [side for side in ("source", "target") if distance and step.parameters.get(side) == Ref(old)]:
            origin = step.parameters[f"{side}_origin"]
            moved = (origin[0] + distance, *origin[1:]) if isinstance(origin, tuple) else origin + distance
            step = step.with_parameters(**{f"{side}_origin": moved})
        arguments = with_changed_refs(
            step.arguments, lambda ref: replace(ref, object=new) if ref.object is old else ref
        )
        step = replace(step, arguments=arguments)
        if step.operation == "clEnqueueMigrateMemObjects":
            return step.with_list(2, step.used_of_kind(*MEMORY_OBJECTS))
        return step

    def is_redirected(step: Step) -> bool:
        return old in step.uses and (step.is_command or step.is_recorded or step.operation in ("clFinish", "clFlush"))

    steps = [changed(step) if is_redirected(step) and not step.illegal else step for step in steps]
    copies_to_itself = [
        step for step in steps if step.parameters.get("source", 0) == step.parameters.get("target") == Ref(new)
    ]
    return without_steps(steps, [creator, *copies_to_itself])


def context_of(item: Object, creators: dict[Object, Step]) -> Object:
    return item if item.kind == "context" else context_of(creators[item].uses[0], creators)


def is_unrestricted(item: Object, creators: dict[Object, Step]) -> bool:
    """Whether neither the buffer nor its parent has a flag that could forbid an access."""
    creator = creators[item]
    flags = creator.parameters.get("flags", 0)
    allows_all = not any(flag in str(flags) for flag in RESTRICTING_FLAGS) and (isinstance(flags, str) or flags == 0)
    return allows_all and all(is_unrestricted(parent, creators) for parent in creator.used_of_kind("buffer"))


def object_replacements(steps: list[Step]) -> Iterator[Edit]:
    """The edits that replace a queue by another, a sub-buffer by its parent, or a copy's target by its source."""
    creators = creators_in(steps)
    has_command_buffers = any(item.kind == "commands" for item in creators)
    for old in reversed([item for item in creators if item.kind in ("buffer", "sub_buffer", "queue")]):
        if old.kind == "queue":
            others = [] if has_command_buffers else [item for item in creators if item.kind == "queue"][:2]
        else:
            copies = [
                step.parameters
                for step in steps
                if step.parameters.get("target") == Ref(old) and "source" in step.parameters
            ]
            others = creators[old].used_of_kind("buffer") + [copy["source"].object for copy in copies]
            others = [new for new in others if new.kind in ("buffer", "sub_buffer") and is_unrestricted(new, creators)]
        for new in dict.fromkeys(others):
            if new is not old and context_of(new, creators) is context_of(old, creators):
                if new in creators[old].uses:
                    description = "on the parent buffer"
                elif old.kind == "queue":
                    description = "with one queue fewer"
                else:
                    description = "without the copy through another buffer"
                yield with_object_replaced(steps, old, new), description


def with_fewer_devices(steps: list[Step]) -> Iterator[Edit]:
    """The edit that moves all work to one root device, if several devices are used and that is possible."""
    if any(step.operation in ("clCreateProgramWithBinary", "address", "clEnqueueCopyBufferP2PAMD") for step in steps):
        return
    devices = list(dict.fromkeys(item for step in steps for item in step.used_of_kind("device", "sub_device")))

    def on_first_device(step: Step) -> Step:
        if step.operation == "clCreateContext":
            return step.with_list(2, devices[:1])
        arguments = with_changed_refs(step.arguments, lambda ref: Ref(devices[0]) if ref.object in devices else ref)
        return replace(step, arguments=arguments) if set(devices) & set(step.uses) else step

    if len(devices) > 1:
        remaining = [step for step in steps if step.operation not in ("clCreateSubDevices", "clReleaseDevice")]
        yield [on_first_device(step) for step in remaining], "on one root device"


def with_fewer_flags(step: Step) -> Iterator[tuple[Step, str]]:
    """Variants of a step that creates a memory object, each with one flag fewer, and with its description."""
    flags = step.flags
    if not step.result or step.result.kind not in MEMORY_OBJECTS or not all(flag.startswith("CL_") for flag in flags):
        return
    for flag in [flag for flag in flags if flag != "CL_MEM_READ_WRITE" and "Import" not in step.operation]:
        remaining = [other for other in flags if other != flag] + ["CL_MEM_COPY_HOST_PTR"] * ("USE_HOST" in flag)
        new = step.with_parameters(flags="|".join(remaining) or 0)
        if "COPY_HOST" in flag:
            new = new.with_parameters(host="NULL", row=0, slice=0)
            if description := step.parameters.get("description"):
                new = new.with_parameters(description=(*description[:5], 0, 0, *description[7:]))
        yield new, f"with CL_MEM_COPY_HOST_PTR in place of {flag}" if "USE_HOST" in flag else f"without {flag}"


def simpler_steps(step: Step, aligned: set[Object]) -> Iterator[tuple[Step, str]]:
    """Simpler variants of one step, each with its description. The host blocks in `aligned` keep their alignment."""
    parameters = step.parameters
    yield from with_fewer_flags(step)
    if can_be_copy_command(step):
        yield replace(step, by_kernel=False), f"with {step.operation} in place of the kernel"
    if step.overwrites_arguments:
        yield replace(step, overwrites_arguments=False), f"if the arguments of {step.operation} are not overwritten"
    if parameters.get("blocking") == "CL_FALSE":
        yield step.with_parameters(blocking="CL_TRUE"), f"if {step.operation} blocks"
    for event in step.wait_list if step.is_command else []:
        others = [other for other in step.wait_list if other is not event]
        yield step.with_list(step.wait_list_position, others), f"with fewer events in the wait list of {step.operation}"
    if step.operation == "clCreateCommandQueueWithProperties":
        plain = replace(step, operation="clCreateCommandQueue").with_parameters(properties=step.queue_properties)
        yield plain, "on a queue from clCreateCommandQueue"
    elif step.queue_properties:
        yield step.with_parameters(properties=0), "on an in-order queue without profiling"
    if step.operation == "host" and step.result not in aligned and step.arguments[1:] != ("any",):
        yield replace(step, arguments=(step.arguments[0], "any")), "with a plain array as host memory"


def without_minor_details(steps: list[Step]) -> list[Step]:
    """Removes in one edit what hardly ever matters: the context's properties, and events that nothing uses."""
    used = {item for step in steps for item in step.uses}

    def simplified(step: Step) -> Step:
        if step.operation == "clCreateContext" and step.arguments[0] != "NULL":
            return step.with_argument(0, "NULL")
        outputs = step.creates[bool(step.result) :]
        if (step.is_command or step.is_recorded) and outputs and not used.intersection(outputs):
            return step.with_argument(step.wait_list_position + 1, "NULL") if outputs[0].kind != "command" else step
        return step

    return [simplified(step) for step in steps]


def needs_alignment(step: Step) -> bool:
    """Whether the host memory that the step names must keep its alignment.

    It must if it is the storage of an object, or if the device works on it in place.
    """
    if creates_object(step):
        return "CL_MEM_COPY_HOST_PTR" not in step.flags
    return (
        step.by_kernel
        or "SetKernel" in step.operation
        or "Fill" in step.operation
        or step.operation in ("pages", "pointer")
    )


def simplifications(steps: list[Step]) -> Iterator[Edit]:
    """All edits that make the steps simpler without deleting a command outright or changing a number."""
    aligned = {block for step in steps if needs_alignment(step) for block in step.used_of_kind("host")}
    yield without_minor_details(steps), ""
    yield from with_fewer_devices(steps)
    if any(step.thread for step in steps):
        yield [replace(step, thread=0) for step in steps if step.operation != "joined"], "if one thread makes all calls"
    yield [step for step in steps if step.operation != "pages"], "with ordinary pages of host memory"
    yield from object_replacements(steps)
    for step in [step for step in steps if not step.illegal]:
        for simpler, description in simpler_steps(step, aligned):
            yield with_step_replaced(steps, step, simpler), description


@dataclass(frozen=True)
class Number:
    """A size, an offset or a pitch among a step's arguments."""

    step_index: int
    name: str  # the parameter's name
    item: int | None  # the position in the argument, if that is an array or a structure
    value: int
    is_size: bool  # a size can shrink to 1, and any other number to 0

    def describe_zeroing(self, steps: list[Step]) -> str:
        """The description of the edit that sets this number to 0."""
        name = {"source": "the source's offset", "target": "the target's offset", "buffer_region": "origin"}.get(
            self.name
        )
        name = name or ("a pitch of" if self.name == "description" else self.name.replace("_", " "))
        axis = f" {'xyz'[self.item]}" if self.item is not None and self.name.endswith("origin") else ""
        return f"with {name}{' pitch' * name.endswith(('row', 'slice'))}{axis} 0 in {steps[self.step_index].operation}"

    def smaller_values(self) -> list[int]:
        """The smaller values to try, in ascending order: powers of two, and for an offset 0.

        An offset keeps at least the alignment that it has.
        """
        powers = [1 << bit for bit in range(64) if 1 << bit < self.value]
        return powers if self.is_size else [0] + [power for power in powers if power >= self.value & -self.value]


def numbers_in(steps: list[Step]) -> list[Number]:
    """All sizes, offsets and pitches of the steps that could be smaller."""
    found = []
    for at, step in enumerate(steps):
        for name, value in step.parameters.items() if not step.illegal and step.operation != "dma_buf" else ():
            is_size = name in SIZE_PARAMETERS and step.operation not in ("store", "compare")
            if isinstance(value, Ref) and name != "host":
                found.append(Number(at, name, None, value.offset, False))
            elif name in ("description", "buffer_region"):
                # A cl_buffer_region is an origin and a size. A cl_image_desc has a type, four sizes and two pitches.
                fields, sizes = (range(2), range(1, 2)) if name == "buffer_region" else (range(1, 7), range(1, 5))
                found += [Number(at, name, item, value[item], item in sizes) for item in fields]
            elif is_size or name.endswith(("origin", "row", "slice")):
                items = enumerate(value) if isinstance(value, tuple) else [(None, value)]
                found += [Number(at, name, item, number, is_size) for item, number in items]
    return [number for number in found if number.value > number.is_size]


def with_numbers_set(steps: list[Step], numbers: list[Number], value: int) -> list[Step]:
    """The steps with each of these numbers set to `value`."""
    steps = steps[:]
    for number in numbers:
        old = steps[number.step_index].parameters[number.name]
        new: Any = replace(old, offset=value) if isinstance(old, Ref) else value
        if number.item is not None:
            new = (*old[: number.item], value, *old[number.item + 1 :])
        steps[number.step_index] = steps[number.step_index].with_parameters(**{number.name: new})
    return steps


def counting_types(steps: list[Step]) -> list[str]:
    """The element types in which the data could count up, the best first. There is none for halves, which C lacks."""
    channel = common_channel_type(steps)
    return [] if channel == "e" else [channel] if images_in(steps) else ["I", "B"]


def with_counting_data(steps: list[Step], element: str) -> list[Step]:
    """Replaces the data of each store and fill by numbers that count up, from 1, 101, 201 or the like."""
    size = struct.calcsize(element)
    longest = max((step.arguments[1] // size for step in steps if step.operation == "store"), default=1)
    distance, first = 10 ** len(str(longest)), 1
    # Floats are exact only up to 2^24. A signed value must not wrap around to its minimum, which a normalized image may
    # change, since the next value also means -1.0.
    largest = 1 << 24 if element == "f" else 1 << 8 * size - 1 if element.islower() else 1 << 64
    result = []
    for step in steps:
        data, pattern = Data("count", first % (1 << 32), element=element), step.parameters.get("pattern")
        if first + longest < largest and step.operation == "store" and step.segments[0].data.compared == ALL_BITS:
            old = step.segments[0].data
            if old.keep == ALL_BITS or element == "f" or element.islower():
                step = replace(step, segments=(Segment(0, step.arguments[1], data),))
        elif isinstance(pattern, bytes) and not step.illegal and element in "IB":
            step = step.with_parameters(pattern=data.read(0, len(pattern)))
        first += distance * (step.operation == "store" or pattern is not None)
        result.append(step)
    return result
