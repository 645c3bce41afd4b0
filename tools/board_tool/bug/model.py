"""Follows a program as a correct driver would: is each step legal, and what must each check find?

The traced program is the reference. An edit of it may only do what the model can prove to be legal, or what the
reference did too. Where the model cannot compute something, such as a kernel's output, it takes the answer from the
reference, for as long as all that went into it is unchanged.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from ..repro.data import Data, Run
from ..repro.steps import POINTERS, Object, Ref, Step, refs_in
from .accesses import MEMORY, MemoryModel, Reference, signature
from .memory import (
    Access,
    Contents,
    Storage,
    Unproven,
    endless,
    require,
)

LAUNCHES = ("clEnqueueNDRangeKernel", "clCommandNDRangeKernelKHR")
FREES = ("clSVMFree", "clMemFreeINTEL", "clMemBlockingFreeINTEL", "clEnqueueSVMFree")
UNMAPS = ("clEnqueueUnmapMemObject", "clEnqueueSVMUnmap")
# Their only effect is on the order, or none.
HARMLESS = re.compile(
    r"cl(Flush|Finish|WaitForEvents|Create(Context|CommandQueue|SubDevices|Sampler|UserEvent|Program.*)|"
    r"CreateCommandBufferKHR|(Enqueue|Command)(Marker|Barrier).*)|pause|idle|joined|poll|gate|blocked"
)
CHANGES_STATE = re.compile(r"Map|Unmap|Retain|Release|Free|SubBuffer|External|pages|cpu_access|dup|close")
UNDEFINED_CONTENT = 2  # CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED


def read_only_parameters(source: tuple[str, ...], kernel: str) -> set[int]:
    match = re.search(rf"kernel void {re.escape(kernel)}\(([^()]*)\)", " ".join(source))
    parameters = match[1].split(",") if match else []
    return {i for i, text in enumerate(parameters) if re.search(r"\b(const|constant|read_only)\b.*(\*|image)", text)}


class Model(MemoryModel):
    def __init__(self, reference: Reference, learns: bool) -> None:
        super().__init__(reference, learns)
        self.makers: dict[Object, Step] = {}
        self.counts: Counter[Object] = Counter()  # references
        self.origin: dict[Object, int] = {}  # a hash of how it was made
        self.history: dict[Object, int] = {}  # the same, and of all that changed its state since
        self.prepared: set[Object] = set()  # built programs, finalized command buffers, objects with a callback
        self.settings: dict[Object, dict[Any, Step]] = defaultdict(dict)  # by kernel
        self.recorded: dict[Object, list[tuple[Step, dict[Any, Step]]]] = defaultdict(list)
        self.updates: dict[Object, list[Step]] = defaultdict(list)
        self.variables: dict[Object, int] = {}  # of a program: a hash of its launches
        self.prefix = 0  # a hash of all steps so far, but for the checks
        self.waited_for = 0

    def is_idle(self, item: Object) -> bool:
        return self.users[item] & ~self.order.known[self.step.thread] == 0

    def state_of(self, step: Step) -> tuple[Any, ...]:
        """All on which a query's answer or an illegal call's error may depend. Most answers are fixed at creation."""
        if step.answer is not None and "Command" not in step.verb and "_COUNT" not in str(step.arguments):
            return signature(step), step.answer, *(self.origin.get(used) for used in step.uses if used.kind in MEMORY)
        return signature(step), step.answer, *((self.history.get(used), self.is_idle(used)) for used in step.uses)

    def reached_from(self, refs: list[Ref]) -> list[Ref]:
        """These, and where the pointers in their memory lead."""
        found = dict.fromkeys(ref for ref in refs if ref.object.kind in MEMORY)
        while more := [link for ref in found for link in self.view(ref).storage.links if link not in found]:
            found.update(dict.fromkeys(sorted(more, key=lambda ref: (self.makers[ref.object].line, ref.offset))))
        return list(found)

    def compute(self, key: tuple[Any, ...], refs: list[Ref], read_only: list[Ref]) -> None:
        """An operation that the model does not understand. It is legal, and has the same output, on the same input."""
        views = [self.view(ref) for ref in refs]
        for view in views:
            shape = (view.size, view.image, [other.storage is view.storage and other.base for other in views])
            key += (str(shape[2]), *shape[:2], tuple(view.storage.contents.get(*view.whole[0])))
        self.demand_as_traced(key)
        for number, (ref, view) in enumerate(zip(refs, views)):
            self.by_command(ref, view.whole, ref not in read_only)
            if ref not in read_only:
                view.storage.contents.scatter(view.whole, endless(Data("result", hash((key, number)))))

    def creation_of(self, kernel: Object) -> Step:
        maker = self.makers[kernel]
        return self.creation_of(maker.uses[0]) if maker.verb == "clCloneKernel" else maker

    def launch(self, step: Step, settings: dict[Any, Step]) -> None:
        creation = self.creation_of(step.of_kind("kernel")[0])
        program, name = creation.uses[0], creation.arguments[1]
        constant = read_only_parameters(self.makers[program].source, name.strip('"'))
        given = [(index, ref) for index, one in sorted(settings.items(), key=str) for ref in refs_in(one.arguments[1:])]
        written = [ref for index, ref in given if index not in constant]
        refs = self.reached_from([ref for _, ref in given])
        require(step.is_recorded or all(self.counts[ref.object] > 0 for ref in refs))
        values = tuple((one.verb, one.arguments[1:]) for _, one in sorted(settings.items(), key=str))
        dispatch = step.arguments[step.wait_list_position - 5 : step.wait_list_position - 1]
        key = (program, self.variables.get(program), name, values, dispatch)
        if program in self.variables:
            self.variables[program] = hash((key, self.prefix))
        self.compute(key, refs, [ref for index, ref in given if ref not in written])

    def replay(self, step: Step) -> None:
        """Each recorded command has a bit of its own, after that of the replay."""
        commands = step.of_kind("commands")[0]
        require(commands in self.prepared and (self.is_idle(commands) or self.as_traced(step.line, "simultaneous")))
        self.users[commands] |= self.before | self.order.own
        parts = self.recorded[commands]
        if self.updates[commands]:
            named = [one for part, settings in parts for one in (part, *settings.values())] + self.updates[commands]
            refs = self.reached_from([ref for one in named for ref in refs_in(one.arguments)])
            return self.compute(tuple(map(signature, named)), refs, [])
        in_order = not self.order.out_of_order.intersection(self.order.queues[commands])
        done = barrier = self.before
        points: dict[Object, int] = {}
        for part, settings in parts:
            follows_all = (in_order and not part.of_kind("queue")) or ("Barrier" in part.verb and not part.waits)
            self.step, self.bit, self.before = part, self.bit << 1, done if follows_all else barrier
            for point in part.waits:
                self.before |= points.get(point, 0)
            self.command(part, settings)
            points.update(dict.fromkeys(part.makes, self.before | self.bit))
            done |= self.before | self.bit
            barrier |= self.before | self.bit if "Barrier" in part.verb else 0
        self.step = step

    def special(self, step: Step) -> None:
        """A step that the model does not follow. All that touches its memory afterwards must stay as it was."""
        self.demand_as_traced(signature(step), *(self.history.get(used) for used in step.of_kind(*MEMORY)))
        for ref in [ref for ref in refs_in(step.arguments) if ref.object.kind in MEMORY]:
            view = self.view(ref)
            self.access(ref, view.whole, True)
            view.storage.special_steps = hash((view.storage.special_steps, signature(step)))

    def command(self, step: Step, settings: dict[Any, Step]) -> None:
        refs = [ref for ref in refs_in(step.arguments) if ref.object.kind in MEMORY]
        if "access" in step.named:
            self.map(step)
        elif "region" in step.named:
            self.transfer(step)
        elif step.verb in UNMAPS:
            self.unmap(step)
        elif step.verb in LAUNCHES:
            self.launch(step, settings)
        elif step.verb == "clEnqueueCommandBufferKHR":
            self.replay(step)
        elif "Migrate" in step.verb:
            flags = step.arguments[step.wait_list_position - 2]
            if refs[0].object.kind in POINTERS:
                self.demand_as_traced(signature(step), *(self.view(ref).size for ref in refs))
            for ref in refs:
                self.by_device(ref, self.view(ref).whole if flags & UNDEFINED_CONTENT else [], True)
                if flags & UNDEFINED_CONTENT:
                    self.view(ref).storage.contents.scatter(self.view(ref).whole, Contents())
        elif step.verb in FREES:
            self.free(refs)
        elif not HARMLESS.fullmatch(step.verb):
            require(step.verb.endswith("ExternalMemObjectsKHR"))
            self.special(step)

    def free(self, refs: list[Ref]) -> None:
        for ref in refs:
            if self.step.verb == "clMemBlockingFreeINTEL":
                self.before |= self.users[ref.object]
                self.order.known[self.step.thread] |= self.before
                self.waited_for |= self.before
            self.by_device(ref, self.view(ref).whole, True)
            self.counts[ref.object] = 0
            self.allocated.pop(ref.object, None)
            require(self.is_gone_from(self.view(ref).storage, ref.object))

    def is_gone(self, item: Object) -> bool:
        """Nothing keeps it from being destroyed."""
        views = [other for other in self.views if item in self.with_parents(other) and other.kind != "mapping"]
        return not any(self.counts[view] for view in views if view.kind != "address") and self.is_idle(item)

    def is_gone_from(self, storage: Storage, but: Object) -> bool:
        return all(self.is_gone(owner) for owner in storage.owners if owner is not but)

    def release(self, item: Object) -> None:
        self.counts[item] -= 1
        if self.counts[item] == 0:
            self.allocated.pop(item, None)
            mappings = self.views[item].storage.mappings if item in self.views else {}
            require(item not in self.order.unset and all(self.views[key.object].parent is not item for key in mappings))

    def store(self, step: Step) -> Step:
        ref, view = step.arguments[0], self.view(step.arguments[0])
        start, end = view.locate(ref.offset, step.arguments[1])
        require(start < end)
        runs = [run.clipped(0, end - start) for run in step.runs]
        self.by_pointer(ref, [(start, end)], True)
        view.storage.contents.put(start, end, runs)
        return replace(step, arguments=(ref, end - start), runs=tuple(runs))

    def other_step(self, step: Step) -> None:
        verb, first = step.verb, step.uses[0] if step.uses else Object("")
        if step.result and step.result.kind in MEMORY:
            self.create(step, step.result)
        elif step.is_recorded:
            kernels = step.of_kind("kernel")
            self.recorded[first].append((step, dict(self.settings[kernels[0]]) if kernels else {}))
            if "region" in step.named:
                self.operands(step)  # it must be legal, whether or not it is ever run
        elif verb.startswith("clSetKernel"):
            self.settings[first][step.arguments[1] if "Arg" in verb else str(step.arguments[1])] = step
        elif verb.startswith("clRetain"):
            self.counts[first] += 1
        elif verb.startswith("clRelease"):
            self.release(first)
        elif verb in FREES:
            self.free([step.arguments[1]])
        elif verb in ("clBuildProgram", "clFinalizeCommandBufferKHR") or verb.endswith("Callback"):
            self.prepared.add(first)
            self.variables.update({first: 0} if "-cl-std" in str(step.arguments) else {})
        elif verb in ("clCreateKernel", "called"):
            require(first in self.prepared)
        elif verb == "clCloneKernel":
            self.settings[step.makes[0]] = dict(self.settings[first])
        elif verb == "clRemapCommandBufferKHR":
            self.demand_as_traced(self.state_of(step))
            self.recorded[step.makes[0]] = self.recorded[first][:]
            self.prepared.add(step.makes[0])
        elif verb == "clUpdateMutableCommandsKHR":
            self.demand_as_traced(self.state_of(step))
            self.updates[first].append(step)
        elif verb == "clSetUserEventStatus":
            require(step.arguments[1] == 0)
        elif verb == "await":
            require(first in self.prepared and self.is_gone(first))
            self.note_destroyed(first)
        elif verb == "pointer":
            self.store(Step("store", (step.arguments[0], 8), runs=(Run(0, 8, Data("result", hash(step.arguments))),)))
            self.views[first].storage.links.update(refs_in(step.arguments[1:]))
        elif verb in ("pages", "cpu_access", "dup", "close"):
            self.special(step)
            if "untouched" in step.arguments:
                start, end = self.view(step.arguments[0]).locate(step.arguments[0].offset, step.arguments[1])
                self.views[first].storage.contents.scatter([(start, end)], endless(Data("literal", literal=b"\0")))
        else:
            require(HARMLESS.fullmatch(verb))

    def note_destroyed(self, item: Object) -> None:
        """The host has its memory back, with contents that are undefined."""
        view = self.views[item]
        view.storage.owners -= {owner for owner in view.storage.owners if item in self.with_parents(owner)}
        if view.parent is None:
            view.storage.contents.scatter(view.whole, Contents())

    def follow_order(self, step: Step) -> None:
        parts = len(self.recorded[step.of_kind("commands")[0]]) if step.verb == "clEnqueueCommandBufferKHR" else 0
        self.order.follow(step, parts + 1)
        self.step, self.before, self.is_proven = step, self.order.before, True
        self.bit = self.order.own & -self.order.own if step.is_command else self.order.new_bits()
        if not step.is_command:
            self.order.known[step.thread] |= self.bit
        self.waited_for |= self.order.awaited
        for event in self.order.blocking_events():
            del self.order.unset[event]  # the program gets a thread that sets it
        self.is_proven = not any(bits & self.order.awaited for bits in self.order.unflushed.values())

    def act(self, step: Step) -> Step:
        """Follows a step that is no check."""
        self.is_proven &= (
            all(self.counts[used] > 0 for used in step.uses if used in self.makers) or step.verb == "await"
        )
        try:
            if step.illegal:
                self.demand_as_traced(self.state_of(step))
            elif step.verb == "store":
                step = self.store(step)
            elif step.is_command:
                kernels = step.of_kind("kernel")
                self.command(step, self.settings[kernels[0]] if kernels else {})
                self.prepared.update(step.of_kind("svm") if step.verb in FREES and "..." in step.arguments else ())
            else:
                self.other_step(step)
        except Unproven:
            self.is_proven = False
        self.prefix = hash((self.prefix, step.verb, step.arguments, step.runs, step.thread, step.by_kernel))
        if not self.is_proven:
            self.give_up_contents(step)
        self.note_history(step)
        return step

    def give_up_contents(self, step: Step) -> None:
        """The step is allowed if all before it is as in the reference. It may have changed any memory."""
        self.demand_as_traced(self.prefix)
        self.reference.unproven += [step] * self.learns
        for item, view in self.views.items():
            if view.parent is None and view.size == view.storage.size:
                view.storage.contents = endless(Data("result", hash((self.prefix, item))))
                view.storage.accesses.append(Access(self.bit, view.whole, True, (step.line, item)))

    def note_history(self, step: Step) -> None:
        inputs = tuple(self.origin.get(used) for used in step.uses if used.kind != "context")
        for made in step.makes:
            self.makers[made], self.counts[made] = step, 1
            self.origin[made] = self.history[made] = hash((signature(step), inputs))
        changed = step.of_kind("commands") + step.uses[:1] * step.verb.startswith("clSetKernel")
        for item in changed + step.of_kind(*MEMORY) * bool(CHANGES_STATE.search(step.verb)):
            self.history[item] = hash((self.history.get(item), signature(step)))
