"""The part of the model that follows memory: its objects, transfers and maps, and whether accesses are ordered."""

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
    filled_pixel,
    filled_with,
    image_pitches,
    is_preserved_by,
    overlap,
    ranges_of,
    require,
    triple,
)

MEMORY_KINDS = (*MEMORY_OBJECTS, *POINTERS)


class IllegalEdit(Exception):
    """An edit has produced a step that may be illegal."""


@dataclass
class TracedFacts:
    """What the model has learned from the traced steps, before any edit: what they did and what their checks expect."""

    hashes: set[int] = field(default_factory=set)  # one for each key that is_as_traced() was given while learning
    # The actual contents of each output that the model cannot compute, as far as the comparisons show them.
    results: dict[Data, Contents] = field(default_factory=lambda: defaultdict(Contents))
    mispredicted: set[int] = field(default_factory=set)  # the trace's lines of comparisons that the model gets wrong
    peak_bytes: int = 0  # the most device memory that was allocated at once
    unproven: list[Step] = field(default_factory=list)  # the steps that the model could not show to be legal


def memory_refs(step: Step) -> list[Ref]:
    """The step's arguments that name a memory object or are a pointer."""
    return [ref for ref in refs_in(step.arguments) if ref.object.kind in MEMORY_KINDS]


def signature_of(step: Step) -> tuple[Any, ...]:
    """What a step does, without its wait list and its event, which only order it."""
    end = step.wait_list_position - 1 if step.is_command or step.is_recorded else len(step.arguments)
    return step.operation, step.arguments[:end], step.segments, step.by_kernel


class MemoryModel:
    def __init__(self, traced: TracedFacts, is_learning: bool) -> None:
        """With `is_learning`, the model follows the traced steps and fills in `traced`. Otherwise it judges an edit."""
        self.traced, self.is_learning = traced, is_learning
        self.order = Order()
        self.views: dict[Object, View] = {}
        # By object, the bits of the commands that use it and of all that they wait for.
        self.commands_using: dict[Object, int] = defaultdict(int)
        self.allocated: dict[Object, int] = {}  # the sizes of the objects that hold device memory
        self.peak_bytes = 0
        # The step that is being followed, its bit, and the bits of all that is complete when it starts.
        self.step, self.bit, self.complete_at_start = Step(""), 0, 0
        self.is_proven = True  # false once that step has done something that may be illegal

    def is_as_traced(self, *key: object) -> bool:
        """Whether the traced steps did the same thing, which `key` describes. While learning, this records it."""
        if self.is_learning:
            self.traced.hashes.add(hash(key))
        return hash(key) in self.traced.hashes

    def require_as_traced(self, *key: object) -> None:
        """Rejects the edit unless the traced steps did the same thing."""
        if not self.is_as_traced(*key):
            raise IllegalEdit

    def view(self, ref: object) -> View:
        if not isinstance(ref, Ref) or ref.object not in self.views:
            raise Unproven
        return self.views[ref.object]

    def with_parents(self, item: Object | None) -> list[Object]:
        """The object, its parent, and that one's parent in turn."""
        return [item, *self.with_parents(self.views[item].parent)] if item in self.views and item else []

    def access(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        """Records an access by the current step, which must be ordered after every access that conflicts with it."""
        storage, step = self.view(ref).storage, self.step
        identity = (step.line, ref.object)
        if storage.opaque_steps_hash:
            self.require_as_traced(identity, tuple(ranges), storage.opaque_steps_hash)
        known_to_all_threads = -1
        for bits in self.order.known_complete.values():
            known_to_all_threads &= bits
        still_pending = []
        for other in [
            other for other in storage.accesses if not other.bit & known_to_all_threads and other.bit != self.bit
        ]:
            if (writes or other.writes) and not other.bit & self.complete_at_start:
                self.is_proven &= not overlap(ranges, other.ranges)
                # OpenCL does not define concurrent access to one memory object, even to different parts of it.
                if storage.owners:
                    self.require_as_traced(identity, other.identity)
            if not (other.bit & self.complete_at_start and other.ranges == ranges and writes >= other.writes):
                still_pending.append(other)
        same_step = [other for other in storage.accesses if other.bit == self.bit]
        storage.accesses = [*still_pending, *same_step, Access(self.bit, ranges, writes, identity)]
        for item in self.with_parents(ref.object):
            self.commands_using[item] |= self.complete_at_start | self.bit

    def access_by_device(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        """Records an access by the device, which must not conflict with a mapping."""
        for mapping in self.view(ref).storage.mappings.values():
            if writes or mapping.writes:
                self.is_proven &= not overlap(ranges, mapping.ranges)
                self.require_as_traced(self.step.line, ref.object, mapping.line)
        self.access(ref, ranges, writes)

    def access_by_pointer(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        """Records an access through a host pointer.

        The storage of an object may be accessed only where it is mapped.
        """
        storage = self.view(ref).storage
        if storage.owners:
            start, end = ranges[0][0], ranges[-1][1]
            covering = [
                mapping
                for key, mapping in storage.mappings.items()
                if (key.object is ref.object or ref.object.kind != "mapping")
                and (ref.object.kind == "mapping" or any(low <= start and end <= high for low, high in mapping.ranges))
                and mapping.bit & self.complete_at_start
                and mapping.writes >= writes
            ]
            self.is_proven &= bool(covering)
            for mapping in covering:
                mapping.complete_before_unmap |= self.bit
        self.access(ref, ranges, writes)

    def read_by_blocking_write(self, ref: Ref, ranges: Ranges) -> None:
        """Records that a blocking write reads its source.

        That counts as an access by the host, since the driver may read the data at once, and has read it when the call
        returns.
        """
        command = self.bit, self.complete_at_start
        known_complete, thread = self.order.known_complete, self.step.thread
        self.bit, self.complete_at_start = self.order.new_bits(), known_complete[thread]
        self.access_by_command(ref, ranges, False)
        known_complete[thread] |= self.bit
        self.bit, self.complete_at_start = command

    def access_by_command(self, ref: Ref, ranges: Ranges, writes: bool) -> None:
        """Records a command's access to one of its operands, which is host memory or device memory."""
        is_pointer = ref.object.kind in ("host", "mapping", "dma_buf")
        (self.access_by_pointer if is_pointer else self.access_by_device)(ref, ranges, writes)

    def read(self, view: View, ranges: Ranges) -> Contents:
        """The packed contents of these ranges. Data that an image may have changed is undefined."""
        packed = view.storage.contents.gather(ranges)
        for segment in packed.segments[:]:
            if view.image and not is_preserved_by(view.image, segment):
                packed.put(segment.start, segment.end, [])
        return packed

    def follow_creation(self, step: Step, created: Object) -> None:
        """Follows the creation of a memory object or an allocation, with storage of its own or in that of another."""
        parameters, image = step.parameters, image_of(step) if created.kind == "image" else None
        size, row_pitch, slice_pitch = parameters.get("size", 1), 0, 0
        if image:
            row_pitch, slice_pitch = image_pitches(image, image.extent, image.row_pitch, image.slice_pitch)
            size = (
                (image.extent[2] - 1) * slice_pitch
                + (image.extent[1] - 1) * row_pitch
                + image.extent[0] * image.pixel_size
            )
            require(image.type != "3D" or image.extent[2] > 1 or self.is_as_traced(signature_of(step)))
        # The parent, the host pointer or the dma-buf may be any argument, since vendors pass it inside a structure.
        backing = next(iter(memory_refs(step)), None)
        storage, base = Storage(size, opaque_steps_hash=created.kind == "dma_buf"), 0
        if backing:
            backing_view = self.view(backing)
            base, size = parameters.get(
                "buffer_region", (backing.offset, backing_view.size if created.kind == "address" else size)
            )
            needed = (slice_pitch or row_pitch * image.extent[1]) * image.extent[2] if image else size
            require(base + needed <= backing_view.size and backing_view.region is None)
            require(not (image and image.type == "2D" and image.buffer) or self.is_as_traced(signature_of(step)))
            ranges = [(backing_view.base + base, backing_view.base + base + size)]
            if "CL_MEM_COPY_HOST_PTR" in step.flags:
                self.access_by_pointer(backing, ranges, False)
                storage.contents = backing_view.storage.contents.gather(ranges)
                storage.pointer_targets = backing_view.storage.pointer_targets
                base, backing = 0, None
            else:
                storage, base = backing_view.storage, ranges[0][0]
                if backing.object.kind in POINTERS and "CL_MEM_USE_HOST_PTR" in step.flags:
                    self.access(backing, ranges, True)
                    require(backing.object.kind != "host" or not storage.owners)
        parent = backing.object if backing and backing.object.kind in MEMORY_OBJECTS else None
        self.views[created] = View(storage, base, size, parent, image, row_pitch, slice_pitch)
        if backing and not parent and "CL_MEM_USE_HOST_PTR" not in step.flags:
            storage.opaque_steps_hash = hash((storage.opaque_steps_hash, signature_of(step)))  # an import
        elif created.kind in MEMORY_OBJECTS or (created.kind == "svm" and "FINE_GRAIN" not in str(parameters["flags"])):
            storage.owners.add(created)
        if not backing and created.kind != "host":
            self.allocated[created] = size
            self.peak_bytes = max(self.peak_bytes, sum(self.allocated.values()))

    def follow_map(self, step: Step) -> None:
        ref, view = step.parameters["source"], self.view(step.parameters["source"])
        ranges, writes = ranges_of(step, "source", view, view.image), "WRITE" in str(step.parameters["access"])
        self.access_by_device(ref, ranges, writes)
        if "INVALIDATE" in str(step.parameters["access"]):
            view.storage.contents.scatter(ranges, Contents())
        key = Ref(step.result) if step.result else ref
        require(key not in view.storage.mappings)
        view.storage.mappings[key] = Mapping(ranges, writes, self.bit, self.bit, step.line)
        if step.result:
            mapped = replace(view, base=ranges[0][0], size=ranges[-1][1] - ranges[0][0], parent=ref.object)
            if view.image:
                width, height, depth = triple(step.parameters["region"], 1)
                mapped = replace(mapped, region=(width * view.image.pixel_size, height, depth), pitches=step.pitches)
            self.views[step.result] = mapped

    def follow_unmap(self, step: Step) -> None:
        ref, pointer = step.arguments[1], step.arguments[1 if "SVM" in step.operation else 2]
        mapping = self.view(ref).storage.mappings.pop(pointer, None)
        if mapping is None or mapping.complete_before_unmap & ~self.complete_at_start:
            raise Unproven
        self.access(ref, mapping.ranges, mapping.writes)

    def written_and_read(self, step: Step) -> tuple[Ranges, Ranges]:
        """The ranges that a copy or a fill writes, and those that it reads.

        Raises an exception if they may be illegal.
        """
        parameters = step.parameters
        target = self.view(parameters["target"])
        source = self.view(parameters["source"]) if "source" in parameters else None
        image = target.image or (source.image if source else None)
        written = ranges_of(step, "target", target, image)
        if "pattern" in parameters:
            offset = parameters["target"].offset + parameters.get("target_origin", 0)
            require(offset % len(parameters["pattern"]) == 0 and parameters["region"] % len(parameters["pattern"]) == 0)
        if source is None:
            return written, []
        read = ranges_of(step, "source", source, image)
        if source.storage is target.storage:
            are_apart = not overlap([(written[0][0], written[-1][1])], [(read[0][0], read[-1][1])])
            if (
                not are_apart
                or "Rect" in step.operation
                or parameters["source"].object is not parameters["target"].object
            ):
                self.require_as_traced(signature_of(step), tuple(written), tuple(read))
        return written, read

    def follow_transfer(self, step: Step) -> None:
        """Follows a read, a write, a copy or a fill."""
        parameters, (written, read) = step.parameters, self.written_and_read(step)
        target = self.view(parameters["target"])
        if "source" in parameters:
            source = self.view(parameters["source"])
            if is_blocking(step) and not is_complete_on_return(step):
                self.read_by_blocking_write(parameters["source"], read)
            else:
                self.access_by_command(parameters["source"], read, False)
            packed = self.read(source, read)
            target.storage.pointer_targets |= source.storage.pointer_targets
        elif target.image:
            packed = filled_with(filled_pixel(target.image, parameters["color"]))
        else:
            packed = filled_with(Data("literal", literal=parameters["pattern"]))
        self.access_by_command(parameters["target"], written, True)
        target.storage.contents.scatter(written, packed)
