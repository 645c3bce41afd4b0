"""The part of the model that follows memory: objects, transfers and maps, and whether they are in order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from ..repro.data import Data
from ..repro.images import image_of
from ..repro.order import Order, is_blocking, is_complete_on_return
from ..repro.steps import MEMORY_OBJECTS, POINTERS, Object, Ref, Step, refs_in
from .memory import (
    Access,
    Contents,
    Mapping,
    Ranges,
    Storage,
    Unproven,
    View,
    endless,
    image_pitches,
    overlap,
    pixel_of,
    ranges_of,
    require,
    survives_in,
    triple,
)

MEMORY = (*MEMORY_OBJECTS, *POINTERS)


class Illegal(Exception):
    """An edit has made a step that may be illegal."""


@dataclass
class Reference:
    """What the traced program did, and what its checks expected."""

    keys: set[int] = field(default_factory=set)
    results: dict[Data, Contents] = field(default_factory=lambda: defaultdict(Contents))
    mispredicted: set[int] = field(default_factory=set)  # the lines of comparisons that the model gets wrong
    peak_bytes: int = 0
    unproven: list[Step] = field(default_factory=list)


def signature(step: Step) -> tuple[Any, ...]:
    """What a step does, without what only orders it."""
    end = step.wait_list_position - 1 if step.is_command or step.is_recorded else len(step.arguments)
    return step.verb, step.arguments[:end], step.runs, step.by_kernel


class MemoryModel:
    def __init__(self, reference: Reference, learns: bool) -> None:
        """With `learns` it follows the traced program, and fills in the reference."""
        self.reference, self.learns = reference, learns
        self.order = Order()
        self.views: dict[Object, View] = {}
        self.users: dict[Object, int] = defaultdict(int)  # its commands, and all that they wait for
        self.allocated: dict[Object, int] = {}
        self.peak_bytes = 0
        # Of the command or the host's access that is being followed: its bit, and what is complete when it starts.
        self.step, self.bit, self.before = Step(""), 0, 0
        self.is_proven = True

    def as_traced(self, *key: object) -> bool:
        """Whether the reference did the same."""
        if self.learns:
            self.reference.keys.add(hash(key))
        return hash(key) in self.reference.keys

    def demand_as_traced(self, *key: object) -> None:
        if not self.as_traced(*key):
            raise Illegal

    def view(self, ref: object) -> View:
        if not isinstance(ref, Ref) or ref.object not in self.views:
            raise Unproven
        return self.views[ref.object]

    def with_parents(self, item: Object | None) -> list[Object]:
        return [item, *self.with_parents(self.views[item].parent)] if item in self.views and item else []

    def access(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        """Notes an access, which must be ordered after all that conflict with it."""
        storage, step = self.view(ref).storage, self.step
        identity = (step.line, ref.object)
        if storage.special_steps:
            self.demand_as_traced(identity, tuple(ranges), storage.special_steps)
        known = -1
        for bits in self.order.known.values():
            known &= bits
        left = []
        for other in [other for other in storage.accesses if not other.bit & known and other.bit != self.bit]:
            if (writes or other.writes) and not other.bit & self.before:
                self.is_proven &= not overlap(ranges, other.ranges)
                # OpenCL does not define concurrent access to one memory object, even to different parts of it.
                if storage.owners:
                    self.demand_as_traced(identity, other.identity)
            if not (other.bit & self.before and other.ranges == ranges and writes >= other.writes):
                left.append(other)
        same_step = [other for other in storage.accesses if other.bit == self.bit]
        storage.accesses = [*left, *same_step, Access(self.bit, ranges, writes, identity)]
        for item in self.with_parents(ref.object):
            self.users[item] |= self.before | self.bit

    def by_device(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        for mapping in self.view(ref).storage.mappings.values():
            if writes or mapping.writes:
                self.is_proven &= not overlap(ranges, mapping.ranges)
                self.demand_as_traced(self.step.line, ref.object, mapping.line)
        self.access(ref, ranges, writes)

    def by_pointer(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        """Memory in which an object lives is the host's only while it is mapped."""
        storage = self.view(ref).storage
        if storage.owners:
            start, end = ranges[0][0], ranges[-1][1]
            covering = [
                mapping
                for key, mapping in storage.mappings.items()
                if (key.object is ref.object or ref.object.kind != "mapping")
                and (ref.object.kind == "mapping" or any(low <= start and end <= high for low, high in mapping.ranges))
                and mapping.bit & self.before
                and mapping.writes >= writes
            ]
            self.is_proven &= bool(covering)
            for mapping in covering:
                mapping.users |= self.bit
        self.access(ref, ranges, writes)

    def by_host(self, ref: Ref, ranges: Ranges) -> None:
        """A blocking write may take its data at once, and has done so when it returns."""
        command, known, thread = (self.bit, self.before), self.order.known, self.step.thread
        self.bit, self.before = self.order.new_bits(), known[thread]
        self.by_command(ref, ranges, False)
        known[thread] |= self.bit
        self.bit, self.before = command

    def by_command(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        is_pointer = ref.object.kind in ("host", "mapping", "dma_buf")
        (self.by_pointer if is_pointer else self.by_device)(ref, ranges, writes)

    def read(self, view: View, ranges: Ranges) -> Contents:
        line = view.storage.contents.gather(ranges)
        for run in [run for run in line.runs if view.image and not survives_in(view.image, run)]:
            line.put(run.start, run.end, [])
        return line

    def create(self, step: Step, made: Object) -> None:
        named, image = step.named, image_of(step) if made.kind == "image" else None
        size, row, layer = named.get("size", 1), 0, 0
        if image:
            row, layer = image_pitches(image, image.extent, image.row, image.slice)
            size = (image.extent[2] - 1) * layer + (image.extent[1] - 1) * row + image.extent[0] * image.pixel_size
            require(image.type != "3D" or image.extent[2] > 1 or self.as_traced(signature(step)))
        # Vendors pass the host pointer or a descriptor in a list.
        inside = next((ref for ref in refs_in(step.arguments) if ref.object.kind in MEMORY), None)
        storage, base = Storage(size, special_steps=made.kind == "dma_buf"), 0
        if inside:
            outer = self.view(inside)
            base, size = named.get("span", (inside.offset, outer.size if made.kind == "address" else size))
            needed = (layer or row * image.extent[1]) * image.extent[2] if image else size
            require(base + needed <= outer.size and outer.region is None)
            require(not (image and image.type == "2D" and image.buffer) or self.as_traced(signature(step)))
            ranges = [(outer.base + base, outer.base + base + size)]
            if "CL_MEM_COPY_HOST_PTR" in step.flags:
                self.by_pointer(inside, ranges, False)
                storage.contents, storage.links, base = outer.storage.contents.gather(ranges), outer.storage.links, 0
                inside = None
            else:
                storage, base = outer.storage, ranges[0][0]
                if inside.object.kind in POINTERS and "CL_MEM_USE_HOST_PTR" in step.flags:
                    self.access(inside, ranges, True)
                    require(inside.object.kind != "host" or not storage.owners)
        parent = inside.object if inside and inside.object.kind in MEMORY_OBJECTS else None
        self.views[made] = View(storage, base, size, parent, image, row, layer)
        if inside and not parent and "CL_MEM_USE_HOST_PTR" not in step.flags:
            storage.special_steps = hash((storage.special_steps, signature(step)))  # an import
        elif made.kind in MEMORY_OBJECTS or (made.kind == "svm" and "FINE_GRAIN" not in str(named["flags"])):
            storage.owners.add(made)
        if not inside and made.kind != "host":
            self.allocated[made] = size
            self.peak_bytes = max(self.peak_bytes, sum(self.allocated.values()))

    def map(self, step: Step) -> None:
        ref, view = step.named["source"], self.view(step.named["source"])
        ranges, writes = ranges_of(step, "source", view, view.image), "WRITE" in str(step.named["access"])
        self.by_device(ref, ranges, writes)
        if "INVALIDATE" in str(step.named["access"]):
            view.storage.contents.scatter(ranges, Contents())
        key = Ref(step.result) if step.result else ref
        require(key not in view.storage.mappings)
        view.storage.mappings[key] = Mapping(ranges, writes, self.bit, self.bit, step.line)
        if step.result:
            mapped = replace(view, base=ranges[0][0], size=ranges[-1][1] - ranges[0][0], parent=ref.object)
            if view.image:
                width, height, depth = triple(step.named["region"], 1)
                mapped = replace(mapped, region=(width * view.image.pixel_size, height, depth), pitches=step.pitches)
            self.views[step.result] = mapped

    def unmap(self, step: Step) -> None:
        ref, pointer = step.arguments[1], step.arguments[1 if "SVM" in step.verb else 2]
        mapping = self.view(ref).storage.mappings.pop(pointer, None)
        if mapping is None or mapping.users & ~self.before:
            raise Unproven
        self.access(ref, mapping.ranges, mapping.writes)

    def operands(self, step: Step) -> tuple[Ranges, Ranges]:
        """What a copy or a fill writes, and what it reads."""
        named = step.named
        target, source = self.view(named["target"]), self.view(named["source"]) if "source" in named else None
        image = target.image or (source.image if source else None)
        written = ranges_of(step, "target", target, image)
        if "pattern" in named:
            place = named["target"].offset + named.get("target_origin", 0)
            require(place % len(named["pattern"]) == 0 and named["region"] % len(named["pattern"]) == 0)
        if source is None:
            return written, []
        read = ranges_of(step, "source", source, image)
        if source.storage is target.storage:
            are_apart = not overlap([(written[0][0], written[-1][1])], [(read[0][0], read[-1][1])])
            if not are_apart or "Rect" in step.verb or named["source"].object is not named["target"].object:
                self.demand_as_traced(signature(step), tuple(written), tuple(read))
        return written, read

    def transfer(self, step: Step) -> None:
        named, (written, read) = step.named, self.operands(step)
        target = self.view(named["target"])
        if "source" in named:
            source = self.view(named["source"])
            if is_blocking(step) and not is_complete_on_return(step):
                self.by_host(named["source"], read)
            else:
                self.by_command(named["source"], read, False)
            line = self.read(source, read)
            target.storage.links |= source.storage.links
        elif target.image:
            line = endless(pixel_of(target.image, named["color"]))
        else:
            line = endless(Data("literal", literal=named["pattern"]))
        self.by_command(named["target"], written, True)
        target.storage.contents.scatter(written, line)
