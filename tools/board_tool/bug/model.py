"""Follows a reproducer's steps as a correct driver would, to decide whether each is legal and what memory holds.

The traced steps are taken to be legal. An edit of them may only do what the model can prove to be legal, or what the
traced steps did too. Where the model cannot compute something, such as a kernel's output, it takes the answer from the
traced checks, for as long as all inputs are unchanged.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from ..repro.data import Data, Segment
from ..repro.steps import POINTERS, Object, Ref, Step, refs_in
from .accesses import MEMORY_KINDS, MemoryModel, TracedFacts, memory_refs, signature_of
from .memory import Access, Contents, Storage, Unproven, filled_with, require

LAUNCHES = ("clEnqueueNDRangeKernel", "clCommandNDRangeKernelKHR")
FREES = ("clSVMFree", "clMemFreeINTEL", "clMemBlockingFreeINTEL", "clEnqueueSVMFree")
UNMAPS = ("clEnqueueUnmapMemObject", "clEnqueueSVMUnmap")
# The steps that affect at most the order of commands.
NO_EFFECT_ON_MEMORY = re.compile(
    r"cl(Flush|Finish|WaitForEvents|Create(Context|CommandQueue.*|SubDevices|Sampler|UserEvent|Program.*)|"
    r"CreateCommandBufferKHR|(Enqueue|Command)(Marker|Barrier).*|\w+Semaphore\w+)"
    r"|pause|idle|joined|poll|gate|blocked"
)
# The steps that change the state of the memory that they name, apart from its contents.
CHANGES_STATE = re.compile(r"Map|Unmap|Retain|Release|Free|SubBuffer|External|pages|cpu_access|dup|close")
UNDEFINED_CONTENT = 2  # CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED


def read_only_parameters(source: tuple[str, ...], kernel: str) -> set[int]:
    """The positions of the pointer and image parameters through which a kernel cannot write."""
    match = re.search(rf"kernel void {re.escape(kernel)}\(([^()]*)\)", " ".join(source))
    parameters = match[1].split(",") if match else []
    return {i for i, text in enumerate(parameters) if re.search(r"\b(const|constant|read_only)\b.*(\*|image)", text)}


class Model(MemoryModel):
    """Adds kernels, command buffers and the lifetime of objects to the model of memory."""

    def __init__(self, traced: TracedFacts, is_learning: bool) -> None:
        super().__init__(traced, is_learning)
        self.creators: dict[Object, Step] = {}
        self.reference_counts: Counter[Object] = Counter()
        self.creation_hash: dict[Object, int] = {}  # by object, a hash of the step that created it
        self.state_hash: dict[Object, int] = {}  # by object, a hash of its creation and all changes of its state
        self.prepared: set[Object] = set()  # built programs, finalized command buffers, and objects with a callback
        # By kernel, the last step that set each argument or kind of execution information.
        self.kernel_settings: dict[Object, dict[Any, Step]] = defaultdict(dict)
        # By command buffer, its recorded commands, each with the settings that its kernel had then.
        self.recorded: dict[Object, list[tuple[Step, dict[Any, Step]]]] = defaultdict(list)
        self.updates: dict[Object, list[Step]] = defaultdict(list)  # by command buffer, the steps that updated it
        # By program that may have program-scope variables, a hash of its launches so far.
        self.program_state_hash: dict[Object, int] = {}
        self.steps_hash = 0  # a hash of all steps so far, except the checks
        self.waited_for = 0  # the bits of all that the host has waited for

    def is_idle(self, item: Object) -> bool:
        """Whether the current thread knows that all commands which use the object are complete."""
        return self.commands_using[item] & ~self.order.known_complete[self.step.thread] == 0

    def state_of(self, step: Step) -> tuple[Any, ...]:
        """Everything on which a query's answer or an illegal call's error may depend.

        Most answers are fixed when the object is created, so for those its later state is left out.
        """
        if step.answer is not None and "Command" not in step.operation and "_COUNT" not in str(step.arguments):
            return signature_of(step), step.answer, *map(self.creation_hash.get, step.used_of_kind(*MEMORY_KINDS))
        return signature_of(step), step.answer, *((self.state_hash.get(used), self.is_idle(used)) for used in step.uses)

    def with_pointer_targets(self, refs: list[Ref]) -> list[Ref]:
        """The references to memory among these, and all that can be reached through pointers stored in that memory."""
        found = dict.fromkeys(ref for ref in refs if ref.object.kind in MEMORY_KINDS)
        while more := [
            target for ref in found for target in self.view(ref).storage.pointer_targets if target not in found
        ]:
            found.update(dict.fromkeys(sorted(more, key=lambda ref: (self.creators[ref.object].line, ref.offset))))
        return list(found)

    def follow_opaque_computation(self, key: tuple[Any, ...], refs: list[Ref], read_only: list[Ref]) -> None:
        """Follows a computation whose effect the model does not know, such as a kernel's.

        It is allowed only with the same inputs as in the trace, and then has the same outputs. `key` describes the
        computation, and `refs` is the memory that it can access.
        """
        views = [self.view(ref) for ref in refs]
        for view in views:
            aliases = [other.storage is view.storage and other.base for other in views]
            key += (str(aliases), view.size, view.image, tuple(view.storage.contents.get(*view.whole_range[0])))
        self.require_as_traced(key)
        for number, (ref, view) in enumerate(zip(refs, views)):
            self.access_by_command(ref, view.whole_range, ref not in read_only)
            if ref not in read_only:
                view.storage.contents.scatter(view.whole_range, filled_with(Data("result", hash((key, number)))))

    def creation_of(self, kernel: Object) -> Step:
        """The clCreateKernel step of a kernel, or of the kernel that it was cloned from."""
        creator = self.creators[kernel]
        return self.creation_of(creator.uses[0]) if creator.operation == "clCloneKernel" else creator

    def follow_launch(self, step: Step, settings: dict[Any, Step]) -> None:
        creation = self.creation_of(step.used_of_kind("kernel")[0])
        program, name = creation.uses[0], creation.arguments[1]
        read_only = read_only_parameters(self.creators[program].source, name.strip('"'))
        argument_refs = [
            (index, ref)
            for index, setting in sorted(settings.items(), key=str)
            for ref in refs_in(setting.arguments[1:])
        ]
        written = [ref for index, ref in argument_refs if index not in read_only]
        refs = self.with_pointer_targets([ref for _, ref in argument_refs])
        require(step.is_recorded or all(self.reference_counts[ref.object] > 0 for ref in refs))
        values = tuple((setting.operation, setting.arguments[1:]) for _, setting in sorted(settings.items(), key=str))
        dispatch = step.arguments[step.wait_list_position - 5 : step.wait_list_position - 1]
        key = (program, self.program_state_hash.get(program), name, values, dispatch)
        if program in self.program_state_hash:
            self.program_state_hash[program] = hash((key, self.steps_hash))
        self.follow_opaque_computation(key, refs, [ref for index, ref in argument_refs if ref not in written])

    def follow_replay(self, step: Step) -> None:
        """Follows the enqueue of a command buffer. Each recorded command has its own bit, after that of the enqueue."""
        command_buffer = step.used_of_kind("commands")[0]
        require(
            command_buffer in self.prepared
            and (self.is_idle(command_buffer) or self.is_as_traced(step.line, "simultaneous"))
        )
        self.commands_using[command_buffer] |= self.complete_at_start | self.order.step_bits
        recorded_commands = self.recorded[command_buffer]
        if self.updates[command_buffer]:
            all_steps = [other for command, settings in recorded_commands for other in (command, *settings.values())]
            all_steps += self.updates[command_buffer]
            refs = self.with_pointer_targets([ref for other in all_steps for ref in refs_in(other.arguments)])
            return self.follow_opaque_computation(tuple(map(signature_of, all_steps)), refs, [])
        in_order = not self.order.out_of_order.intersection(self.order.command_buffer_queues[command_buffer])
        all_so_far = barrier = self.complete_at_start
        sync_points: dict[Object, int] = {}
        for command, settings in recorded_commands:
            is_barrier = "Barrier" in command.operation
            follows_all = (in_order and not command.used_of_kind("queue")) or (is_barrier and not command.wait_list)
            self.step, self.bit, self.complete_at_start = command, self.bit << 1, all_so_far if follows_all else barrier
            for point in command.wait_list:
                self.complete_at_start |= sync_points.get(point, 0)
            self.follow_command(command, settings)
            sync_points.update(dict.fromkeys(command.creates, self.complete_at_start | self.bit))
            all_so_far |= self.complete_at_start | self.bit
            barrier |= self.complete_at_start | self.bit if is_barrier else 0
        self.step = step

    def follow_opaque_step(self, step: Step) -> None:
        """Follows a step whose effect on memory the model does not know, such as an acquire or a change of pages.

        The step, and every later access to its memory, must stay as they were traced.
        """
        self.require_as_traced(
            signature_of(step), *(self.state_hash.get(used) for used in step.used_of_kind(*MEMORY_KINDS))
        )
        for ref in memory_refs(step):
            view = self.view(ref)
            self.access(ref, view.whole_range, True)
            view.storage.opaque_steps_hash = hash((view.storage.opaque_steps_hash, signature_of(step)))

    def follow_command(self, step: Step, settings: dict[Any, Step]) -> None:
        """Follows a command that is enqueued or replayed. `settings` are those of its kernel, if it launches one."""
        refs = memory_refs(step)
        if "access" in step.parameters:
            self.follow_map(step)
        elif "region" in step.parameters:
            self.follow_transfer(step)
        elif step.operation in UNMAPS:
            self.follow_unmap(step)
        elif step.operation in LAUNCHES:
            self.follow_launch(step, settings)
        elif step.operation == "clEnqueueCommandBufferKHR":
            self.follow_replay(step)
        elif "Migrate" in step.operation:
            flags = step.arguments[step.wait_list_position - 2]
            if refs[0].object.kind in POINTERS:
                self.require_as_traced(signature_of(step), *(self.view(ref).size for ref in refs))
            for ref in refs:
                self.access_by_device(ref, self.view(ref).whole_range if flags & UNDEFINED_CONTENT else [], True)
                if flags & UNDEFINED_CONTENT:
                    self.view(ref).storage.contents.scatter(self.view(ref).whole_range, Contents())
        elif step.operation in FREES:
            self.follow_free(refs)
        elif step.operation == "clEnqueueWaitSemaphoresKHR":
            require(step.used_of_kind("semaphore")[0] in self.order.event_bit)  # it was signalled
        elif not NO_EFFECT_ON_MEMORY.fullmatch(step.operation):
            require(step.operation.endswith("ExternalMemObjectsKHR"))
            self.follow_opaque_step(step)

    def follow_free(self, refs: list[Ref]) -> None:
        for ref in refs:
            if self.step.operation == "clMemBlockingFreeINTEL":
                self.complete_at_start |= self.commands_using[ref.object]
                self.order.known_complete[self.step.thread] |= self.complete_at_start
                self.waited_for |= self.complete_at_start
            self.access_by_device(ref, self.view(ref).whole_range, True)
            self.reference_counts[ref.object] = 0
            self.allocated.pop(ref.object, None)
            require(self.has_no_other_owner(self.view(ref).storage, ref.object))

    def can_be_destroyed(self, item: Object) -> bool:
        """Whether the object and its views have no references and no pending commands."""
        views = [other for other in self.views if item in self.with_parents(other) and other.kind != "mapping"]
        return not any(self.reference_counts[view] for view in views if view.kind != "address") and self.is_idle(item)

    def has_no_other_owner(self, storage: Storage, freed: Object) -> bool:
        """Whether every object in the storage, apart from `freed`, can already be destroyed."""
        return all(self.can_be_destroyed(owner) for owner in storage.owners if owner is not freed)

    def follow_release(self, item: Object) -> None:
        self.reference_counts[item] -= 1
        if self.reference_counts[item] == 0:
            self.allocated.pop(item, None)
            mappings = self.views[item].storage.mappings if item in self.views else {}
            require(
                item not in self.order.unset_user_events
                and all(self.views[key.object].parent is not item for key in mappings)
            )

    def follow_store(self, step: Step) -> Step:
        """Follows a store by the host, and returns it shortened to the memory that is there after an edit."""
        ref, view = step.arguments[0], self.view(step.arguments[0])
        start, end = view.locate(ref.offset, step.arguments[1])
        require(start < end)
        segments = [segment.clipped(0, end - start) for segment in step.segments]
        self.access_by_pointer(ref, [(start, end)], True)
        view.storage.contents.put(start, end, segments)
        return replace(step, arguments=(ref, end - start), segments=tuple(segments))

    def follow_other_step(self, step: Step) -> None:
        """Follows a step that is no enqueued command, no store, no check and no illegal call."""
        operation, first = step.operation, step.uses[0] if step.uses else Object("")
        if step.result and step.result.kind in MEMORY_KINDS:
            self.follow_creation(step, step.result)
        elif step.is_recorded:
            kernels = step.used_of_kind("kernel")
            self.recorded[first].append((step, dict(self.kernel_settings[kernels[0]]) if kernels else {}))
            if "region" in step.parameters:
                self.written_and_read(step)  # a recorded command must be legal even if it never runs
        elif operation.startswith("clSetKernel"):
            self.kernel_settings[first][step.arguments[1] if "Arg" in operation else str(step.arguments[1])] = step
        elif operation.startswith("clRetain"):
            self.reference_counts[first] += 1
        elif operation.startswith("clRelease"):
            self.follow_release(first)
        elif operation in FREES:
            self.follow_free([step.arguments[1]])
        elif operation in ("clBuildProgram", "clFinalizeCommandBufferKHR") or operation.endswith("Callback"):
            self.prepared.add(first)
            if "-cl-std" in str(step.arguments):
                self.program_state_hash[first] = 0
        elif operation in ("clCreateKernel", "called"):
            require(first in self.prepared)
        elif operation == "clCloneKernel":
            self.kernel_settings[step.creates[0]] = dict(self.kernel_settings[first])
        elif operation == "clRemapCommandBufferKHR":
            self.require_as_traced(self.state_of(step))
            self.recorded[step.creates[0]] = self.recorded[first][:]
            self.prepared.add(step.creates[0])
        elif operation == "clUpdateMutableCommandsKHR":
            self.require_as_traced(self.state_of(step))
            self.updates[first].append(step)
        elif operation == "clSetUserEventStatus":
            require(step.arguments[1] == 0)
        elif operation in ("relay", "callback_of"):
            # A callback need not come for a command that was never flushed.
            require(not any(bits & self.order.complete_with[step.uses[-1]] for bits in self.order.unflushed.values()))
        elif operation == "await":
            require(first in self.prepared and self.can_be_destroyed(first))
            self.note_destroyed(first)
        elif operation == "pointer":
            self.follow_store(
                Step("store", (step.arguments[0], 8), segments=(Segment(0, 8, Data("result", hash(step.arguments))),))
            )
            self.views[first].storage.pointer_targets.update(refs_in(step.arguments[1:]))
        elif operation in ("pages", "cpu_access", "dup", "close"):
            self.follow_opaque_step(step)
            if "untouched" in step.arguments:
                start, end = self.view(step.arguments[0]).locate(step.arguments[0].offset, step.arguments[1])
                self.views[first].storage.contents.scatter([(start, end)], filled_with(Data("literal", literal=b"\0")))
        else:
            require(NO_EFFECT_ON_MEMORY.fullmatch(operation))

    def note_destroyed(self, item: Object) -> None:
        """Records that an object was destroyed. The host then has its memory back, with undefined contents."""
        view = self.views[item]
        view.storage.owners -= {owner for owner in view.storage.owners if item in self.with_parents(owner)}
        if view.parent is None:
            view.storage.contents.scatter(view.whole_range, Contents())

    def follow_order(self, step: Step) -> None:
        """Makes this the current step, and works out what is complete when it starts."""
        is_replay = step.operation == "clEnqueueCommandBufferKHR"
        recorded_count = len(self.recorded[step.used_of_kind("commands")[0]]) if is_replay else 0
        self.order.follow(step, recorded_count + 1)
        self.step, self.complete_at_start = step, self.order.complete_at_start
        # Of a command's bits, the lowest is that of the enqueue itself.
        self.bit = self.order.step_bits & -self.order.step_bits if step.is_command else self.order.new_bits()
        if not step.is_command:
            self.order.known_complete[step.thread] |= self.bit
        self.waited_for |= self.order.awaited
        for event in self.order.blocking_user_events():
            del self.order.unset_user_events[event]  # the reproducer gets a timer thread that sets it
        # A wait for a command that was never flushed need not return.
        self.is_proven = not any(bits & self.order.awaited for bits in self.order.unflushed.values())

    def follow_action(self, step: Step) -> Step:
        """Follows a step that is no check, and returns it as the reproducer should have it."""
        self.is_proven &= (
            all(self.reference_counts[used] > 0 for used in step.uses if used in self.creators)
            or step.operation == "await"
        )
        try:
            if step.illegal:
                self.require_as_traced(self.state_of(step))
            elif step.operation == "store":
                step = self.follow_store(step)
            elif step.is_command:
                kernels = step.used_of_kind("kernel")
                self.follow_command(step, self.kernel_settings[kernels[0]] if kernels else {})
                if step.operation in FREES and "..." in step.arguments:  # a free with a callback
                    self.prepared.update(step.used_of_kind("svm"))
            else:
                self.follow_other_step(step)
        except Unproven:
            self.is_proven = False
        self.steps_hash = hash(
            (self.steps_hash, step.operation, step.arguments, step.segments, step.thread, step.by_kernel)
        )
        if not self.is_proven:
            self.forget_all_contents(step)
        self.update_hashes(step)
        return step

    def forget_all_contents(self, step: Step) -> None:
        """Handles a step that the model cannot prove to be legal, and that may have changed any memory.

        Such a step is allowed only if it and all steps before it are as they were traced.
        """
        self.require_as_traced(self.steps_hash)
        self.traced.unproven += [step] * self.is_learning
        for item, view in self.views.items():
            if view.parent is None and view.size == view.storage.size:
                view.storage.contents = filled_with(Data("result", hash((self.steps_hash, item))))
                view.storage.accesses.append(Access(self.bit, view.whole_range, True, (step.line, item)))

    def update_hashes(self, step: Step) -> None:
        """Registers the objects that the step creates, and updates the state of those that it changes."""
        inputs = tuple(self.creation_hash.get(used) for used in step.uses if used.kind != "context")
        for created in step.creates:
            self.creators[created], self.reference_counts[created] = step, 1
            self.creation_hash[created] = self.state_hash[created] = hash((signature_of(step), inputs))
        changed = step.used_of_kind("commands") + step.uses[:1] * step.operation.startswith("clSetKernel")
        for item in changed + step.used_of_kind(*MEMORY_KINDS) * bool(CHANGES_STATE.search(step.operation)):
            self.state_hash[item] = hash((self.state_hash.get(item), signature_of(step)))
