"""The ways to make a program simpler. An edit only proposes: the model and a run decide."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..repro.data import ALL_BITS, Data, Run
from ..repro.failing import with_needs
from ..repro.host_memory import channel_of
from ..repro.images import images_in
from ..repro.steps import MEMORY_OBJECTS, Object, Ref, Step, makers_in, with_refs

# An edit, and what it does in words that can follow "passes".
Edit = tuple[list[Step], str]
ACCESS_LIMITS = ("READ_ONLY", "WRITE_ONLY", "NO_ACCESS", "0x")


def without_events(step: Step, gone: dict[Object, list[Object]]) -> Step | None:
    """A command waits for what its deleted predecessor waited for. Other lists just lose the entry."""
    if step.is_command or step.is_recorded:
        step = step.with_list(
            step.wait_list_position, [one for event in step.waits for one in gone.get(event, [event])]
        )
    position = {"clWaitForEvents": 1, "clEnqueueMigrateMemObjects": 2}.get(step.verb)
    if position and isinstance(step.arguments[position], tuple) and not step.illegal:
        left = [ref.object for ref in step.arguments[position] if ref.object not in gone]
        step = step.with_list(position, left) if left else step
    return None if gone.keys() & step.uses else step


def without(steps: list[Step], doomed: list[Step]) -> list[Step]:
    """Also deletes what uses the objects that those steps make."""
    chosen = set(doomed)
    gone: dict[Object, list[Object]] = {}
    left = []
    for step in steps:
        kept = None if step in chosen else without_events(step, gone) if gone.keys() & step.uses else step
        if kept:
            left.append(kept)
        else:
            waits = [one for event in step.waits for one in gone.get(event, [event])]
            gone.update({made: waits if made.kind in ("event", "point") else [] for made in step.makes})
    return left


def is_maker(step: Step) -> bool:
    return step.result is not None and not step.is_command


def actions_in(steps: list[Step]) -> list[Step]:
    return [step for step in steps if not is_maker(step)]


def has_plain_command(step: Step) -> bool:
    """Whether a kernel makes a copy that a command could make too."""
    return step.by_kernel and all(step.named[side].object.kind in MEMORY_OBJECTS for side in ("source", "target"))


def without_unused(steps: list[Step]) -> list[Step]:
    """Deletes the objects that no command and no check reaches."""
    wanted = [step for step in steps if step.is_command or step.is_recorded or step.is_check or step.fails]
    kernels = {kernel for step in wanted for kernel in step.of_kind("kernel")}
    wanted += [step for step in steps if step.verb.startswith("clSetKernel") and kernels.intersection(step.uses)]
    needed = set(with_needs(wanted, steps))
    unused = [step for step in steps if is_maker(step) and step not in needed and step.verb != "clCreateContext"]
    return without(steps, unused)


def replaced(steps: list[Step], old: Step, new: Step) -> list[Step]:
    return [new if step is old else step for step in steps]


def substituted(steps: list[Step], old: Object, new: Object) -> list[Step]:
    """Commands and waits take another object, and the old one goes. In a parent they name the same bytes."""
    maker = makers_in(steps)[old]
    distance = maker.named["span"][0] if new in maker.uses else 0

    def changed(step: Step) -> Step:
        for side in [side for side in ("source", "target") if distance and step.named.get(side) == Ref(old)]:
            origin = step.named[f"{side}_origin"]
            moved = (origin[0] + distance, *origin[1:]) if isinstance(origin, tuple) else origin + distance
            step = step.with_named(**{f"{side}_origin": moved})
        arguments = with_refs(step.arguments, lambda ref: replace(ref, object=new) if ref.object is old else ref)
        step = replace(step, arguments=arguments)
        if step.verb == "clEnqueueMigrateMemObjects":
            return step.with_list(2, step.of_kind(*MEMORY_OBJECTS))
        return step

    def takes_part(step: Step) -> bool:
        return old in step.uses and (step.is_command or step.is_recorded or step.verb in ("clFinish", "clFlush"))

    steps = [changed(step) if takes_part(step) and not step.illegal else step for step in steps]
    copies_to_itself = [step for step in steps if step.named.get("source", 0) == step.named.get("target") == Ref(new)]
    return without(steps, [maker, *copies_to_itself])


def context_of(item: Object, makers: dict[Object, Step]) -> Object:
    return item if item.kind == "context" else context_of(makers[item].uses[0], makers)


def is_unrestricted(item: Object, makers: dict[Object, Step]) -> bool:
    maker = makers[item]
    flags = maker.named.get("flags", 0)
    own = not any(limit in str(flags) for limit in ACCESS_LIMITS) and (isinstance(flags, str) or flags == 0)
    return own and all(is_unrestricted(parent, makers) for parent in maker.of_kind("buffer"))


def substitutions(steps: list[Step]) -> Iterator[Edit]:
    makers = makers_in(steps)
    has_commands = any(item.kind == "commands" for item in makers)
    for old in reversed([item for item in makers if item.kind in ("buffer", "sub_buffer", "queue")]):
        if old.kind == "queue":
            others = [] if has_commands else [item for item in makers if item.kind == "queue"][:2]
        else:
            copies = [step.named for step in steps if step.named.get("target") == Ref(old) and "source" in step.named]
            others = makers[old].of_kind("buffer") + [copy["source"].object for copy in copies]
            others = [new for new in others if new.kind in ("buffer", "sub_buffer") and is_unrestricted(new, makers)]
        for new in dict.fromkeys(others):
            if new is not old and context_of(new, makers) is context_of(old, makers):
                words = "with one queue fewer" if old.kind == "queue" else "without the copy through another buffer"
                yield substituted(steps, old, new), "on the parent buffer" if new in makers[old].uses else words


def with_fewer_devices(steps: list[Step]) -> Iterator[Edit]:
    if any(step.verb in ("clCreateProgramWithBinary", "address", "clEnqueueCopyBufferP2PAMD") for step in steps):
        return
    devices = list(dict.fromkeys(item for step in steps for item in step.of_kind("device", "sub_device")))

    def on_one(step: Step) -> Step:
        if step.verb == "clCreateContext":
            return step.with_list(2, devices[:1])
        arguments = with_refs(step.arguments, lambda ref: Ref(devices[0]) if ref.object in devices else ref)
        return replace(step, arguments=arguments) if set(devices) & set(step.uses) else step

    if len(devices) > 1:
        left = [step for step in steps if step.verb not in ("clCreateSubDevices", "clReleaseDevice")]
        yield [on_one(step) for step in left], "on one root device"


def with_fewer_flags(step: Step) -> Iterator[tuple[Step, str]]:
    flags = step.flags
    if not step.result or step.result.kind not in MEMORY_OBJECTS or not all(flag.startswith("CL_") for flag in flags):
        return
    for flag in [flag for flag in flags if flag != "CL_MEM_READ_WRITE" and "Import" not in step.verb]:
        left = [other for other in flags if other != flag] + ["CL_MEM_COPY_HOST_PTR"] * ("USE_HOST" in flag)
        new = step.with_named(flags="|".join(left) or 0)
        if "COPY_HOST" in flag:
            new = new.with_named(host="NULL", row=0, slice=0)
            if description := step.named.get("description"):
                new = new.with_named(description=(*description[:5], 0, 0, *description[7:]))
        yield new, f"with CL_MEM_COPY_HOST_PTR in place of {flag}" if "USE_HOST" in flag else f"without {flag}"


def simpler_forms(step: Step, aligned: set[Object]) -> Iterator[tuple[Step, str]]:
    named = step.named
    yield from with_fewer_flags(step)
    if has_plain_command(step):
        yield replace(step, by_kernel=False), f"with {step.verb} in place of the kernel"
    if step.reuses:
        yield replace(step, reuses=False), f"if the arguments of {step.verb} are not overwritten"
    if named.get("blocking") == "CL_FALSE":
        yield step.with_named(blocking="CL_TRUE"), f"if {step.verb} blocks"
    for event in step.waits if step.is_command else []:
        others = [other for other in step.waits if other is not event]
        yield step.with_list(step.wait_list_position, others), f"with fewer events in the wait list of {step.verb}"
    if step.verb == "clCreateCommandQueue" and named["properties"]:
        yield step.with_named(properties=0), "on an in-order queue without profiling"
    if step.verb == "host" and step.result not in aligned and step.arguments[1:] != ("any",):
        yield replace(step, arguments=(step.arguments[0], "any")), "with a plain array as host memory"


def with_no_details(steps: list[Step]) -> list[Step]:
    """What hardly ever matters, in one edit: the context's properties, and events that nothing uses."""
    used = {item for step in steps for item in step.uses}

    def plain(step: Step) -> Step:
        if step.verb == "clCreateContext" and step.arguments[0] != "NULL":
            return step.with_argument(0, "NULL")
        outputs = step.makes[bool(step.result) :]
        if (step.is_command or step.is_recorded) and outputs and not used.intersection(outputs):
            return step.with_argument(step.wait_list_position + 1, "NULL") if outputs[0].kind != "command" else step
        return step

    return [plain(step) for step in steps]


def needs_alignment(step: Step) -> bool:
    """Of the host memory that it names: an object lives in it, or the device works on it in place."""
    if is_maker(step):
        return "CL_MEM_COPY_HOST_PTR" not in step.flags
    return step.by_kernel or "SetKernel" in step.verb or "Fill" in step.verb or step.verb in ("pages", "pointer")


def simplifications(steps: list[Step]) -> Iterator[Edit]:
    aligned = {block for step in steps if needs_alignment(step) for block in step.of_kind("host")}
    yield with_no_details(steps), ""
    yield from with_fewer_devices(steps)
    if any(step.thread for step in steps):
        yield [replace(step, thread=0) for step in steps if step.verb != "joined"], "if one thread makes all calls"
    yield [step for step in steps if step.verb != "pages"], "with ordinary pages of host memory"
    yield from substitutions(steps)
    for step in [step for step in steps if not step.illegal]:
        for simpler, words in simpler_forms(step, aligned):
            yield replaced(steps, step, simpler), words


@dataclass(frozen=True)
class Number:
    """A size, an offset or a pitch among a step's arguments."""

    step: int
    name: str
    item: int | None  # in a list
    value: int
    is_size: bool

    def zero_in_words(self, steps: list[Step]) -> str:
        name = {"source": "the source's offset", "target": "the target's offset", "span": "origin"}.get(self.name)
        name = name or ("a pitch of" if self.name == "description" else self.name.replace("_", " "))
        axis = f" {'xyz'[self.item]}" if self.item is not None and self.name.endswith("origin") else ""
        return f"with {name}{' pitch' * name.endswith(('row', 'slice'))}{axis} 0 in {steps[self.step].verb}"

    def smaller_values(self) -> list[int]:
        """An offset stays as aligned as it was."""
        powers = [1 << bit for bit in range(64) if 1 << bit < self.value]
        return powers if self.is_size else [0] + [power for power in powers if power >= self.value & -self.value]


def numbers_in(steps: list[Step]) -> list[Number]:
    found = []
    for at, step in enumerate(steps):
        for name, value in step.named.items() if not step.illegal and step.verb != "dma_buf" else ():
            is_size = name in ("region", "size", "width", "height", "depth") and step.verb not in ("store", "compare")
            if isinstance(value, Ref) and name != "host":
                found.append(Number(at, name, None, value.offset, False))
            elif name in ("description", "span"):
                roles = {0: False, 1: True} if name == "span" else {item: item < 5 for item in range(1, 7)}
                found += [Number(at, name, item, value[item], role) for item, role in roles.items()]
            elif is_size or name.endswith(("origin", "row", "slice")):
                items = enumerate(value) if isinstance(value, tuple) else [(None, value)]
                found += [Number(at, name, item, number, is_size) for item, number in items]
    return [number for number in found if number.value > number.is_size]


def with_value(steps: list[Step], numbers: list[Number], value: int) -> list[Step]:
    steps = steps[:]
    for number in numbers:
        old = steps[number.step].named[number.name]
        new: Any = replace(old, offset=value) if isinstance(old, Ref) else value
        if number.item is not None:
            new = (*old[: number.item], value, *old[number.item + 1 :])
        steps[number.step] = steps[number.step].with_named(**{number.name: new})
    return steps


def plain_elements(steps: list[Step]) -> list[str]:
    """The types to count in, the best first. C has no type for halves."""
    channel = channel_of(steps)
    return [] if channel == "e" else [channel] if images_in(steps) else ["I", "B"]


def with_plain_data(steps: list[Step], element: str) -> list[Step]:
    """Each store and each fill counts up, from 1, 101, 201 or the like."""
    size = struct.calcsize(element)
    longest = max((step.arguments[1] // size for step in steps if step.verb == "store"), default=1)
    distance, first = 10 ** len(str(longest)), 1
    # Floats are exact up to 2^24, and a normalized signed integer must not reach its second -1.0.
    largest = 1 << 24 if element == "f" else 1 << 8 * size - 1 if element.islower() else 1 << 64
    plain = []
    for step in steps:
        data, pattern = Data("count", first % (1 << 32), element=element), step.named.get("pattern")
        if first + longest < largest and step.verb == "store" and step.runs[0].data.compared == ALL_BITS:
            old = step.runs[0].data
            if old.keep == ALL_BITS or element == "f" or element.islower():
                step = replace(step, runs=(Run(0, step.arguments[1], data),))
        elif isinstance(pattern, bytes) and not step.illegal and element in "IB":
            step = step.with_named(pattern=data.read(0, len(pattern)))
        first += distance * (step.verb == "store" or pattern is not None)
        plain.append(step)
    return plain
