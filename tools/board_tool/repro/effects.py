"""What each step reads and writes, and when the host knows that a command is over."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from .steps import Step, Thing

MEMORY_MAKER = re.compile(
    r"host|dma_buf|address|clCreate(Sub)?Buffer.*|clCreateImage.*|clCreatePipe|clImport.*|clEnqueueMap.*|.*Alloc(INTEL)?"
)
READS_FIRST = re.compile(r"cl(Enqueue|Command)(Read|Copy).*")
WRITES_FIRST = re.compile(r"cl(Enqueue|Command)(Write|(SVM)?Memcpy).*")
LAUNCHES = ("clEnqueueNDRangeKernel", "clCommandNDRangeKernelKHR")
HOST_WAITS = ("clWaitForEvents", "poll", "called")
NEVER = 1 << 62


def is_memory(thing: Thing) -> bool:
    return MEMORY_MAKER.fullmatch(thing.made_by) is not None


def is_command(step: Step) -> bool:
    return step.verb.startswith("clEnqueue")


def blocks(step: Step) -> bool:
    return is_command(step) and step.has("CL_TRUE")


def of_kind(kind: str, things: list[Thing]) -> list[Thing]:
    return [thing for thing in things if thing.kind == kind]


def in_order(queue: Thing) -> bool:
    return queue.maker is None or queue.maker.arguments[2].number & 1 == 0


def origin_of(kernel: Thing) -> Step | None:
    """The clCreateKernel behind a kernel or its clone."""
    while kernel.maker and kernel.made_by == "clCloneKernel":
        kernel = kernel.maker.things[0]
    return kernel.maker


def read_only_parameters(kernel: Thing) -> set[int]:
    creation = origin_of(kernel)
    program = creation.things[0].maker if creation and creation.things else None
    if creation is None or program is None:
        return set()
    name = re.escape(creation.arguments[1].text.strip('"'))
    match = re.search(rf"kernel void {name}\(([^()]*)\)", " ".join(program.source))
    parameters = match[1].split(",") if match else []
    return {i for i, text in enumerate(parameters) if re.search(r"\b(const|constant|read_only)\b.*(\*|image)", text)}


@dataclass
class Effect:
    index: int
    reads: set[Thing] = field(default_factory=set)
    writes: set[Thing] = field(default_factory=set)
    settings: list[Step] = field(default_factory=list)  # they gave a launch its arguments, or a replay its commands
    queues: list[Thing] = field(default_factory=list)
    waits: list[Step] = field(default_factory=list)  # at which the host learns that it is over
    over_at: int = NEVER


class Effects:
    """Memory is counted by families: an object with its views, its mappings and its host pointer."""

    def __init__(self, steps: list[Step]) -> None:
        self.of = {step: Effect(index) for index, step in enumerate(steps)}
        self.parents: dict[Thing, Thing] = {}
        self.settings: dict[Thing, dict[object, Step]] = defaultdict(dict)
        self.pending: dict[Thing, list[Step]] = defaultdict(list)
        self.one_queue = len({thing for step in steps for thing in of_kind("queue", step.things)}) < 2
        for step in steps:
            self.join_families(step)
        for step in steps:
            self.find_accesses(step)
            self.follow_queues(step)

    def family(self, thing: Thing) -> Thing:
        while thing in self.parents:
            thing = self.parents[thing]
        return thing

    def families(self, things: list[Thing]) -> list[Thing]:
        return [self.family(thing) for thing in things if is_memory(thing)]

    def join_families(self, step: Step) -> None:
        view = step.result and is_memory(step.result) and not step.has("CL_MEM_COPY_HOST_PTR")
        if view or step.verb == "pointer":
            joined = self.families(step.things + step.made)
            self.parents.update((other, joined[0]) for other in joined if other is not joined[0])

    def find_accesses(self, step: Step) -> None:
        effect, things = self.of[step], step.things
        memory = self.families(things)
        if step.verb.startswith(("clSetKernelArg", "clSetKernelExecInfo")) and things:
            self.settings[things[0]][step.verb == "clSetKernelExecInfo", step.arguments[1].text] = step
        elif step.verb in ("clCloneKernel", "clRemapCommandBufferKHR") and step.result and things:
            self.settings[step.result] = dict(self.settings[things[0]])
        elif step.verb in LAUNCHES:
            self.launch(step)
        elif step.verb == "clEnqueueCommandBufferKHR":
            effect.settings = [part for own in of_kind("commands", things) for part in self.settings[own].values()]
            effect.writes = {family for part in effect.settings for family in self.touched(part)}
        elif step.illegal is None and (READS_FIRST.fullmatch(step.verb) or WRITES_FIRST.fullmatch(step.verb)):
            source, target = (memory[:1], memory[1:]) if READS_FIRST.fullmatch(step.verb) else (memory[1:], memory[:1])
            effect.reads, effect.writes = set(source), set(target)
        elif step.result and step.has("CL_MEM_COPY_HOST_PTR"):
            effect.reads, effect.writes = set(memory), {self.family(step.result)}
        elif step.verb in ("compare", "tally"):
            effect.reads = set(memory)
        elif step.verb.startswith(
            ("clEnqueue", "clCommand", "clUpdate", "store", "pointer", "cpu_access", "pages", "atomic_add")
        ):
            effect.writes = set(memory)
        if step.verb.startswith(("clCommand", "clFinalize", "clUpdate")) and things:
            self.settings[things[0]][step] = step

    def launch(self, step: Step) -> None:
        effect = self.of[step]
        for kernel in [thing for thing in step.things if thing.made_by in ("clCreateKernel", "clCloneKernel")]:
            constant = read_only_parameters(kernel)
            for setting in self.settings[kernel].values():
                read = setting.verb != "clSetKernelExecInfo" and setting.arguments[1].number in constant
                (effect.reads if read else effect.writes).update(self.families(setting.things))
                effect.settings.append(setting)
            # From OpenCL C 2.0 on, a program has variables of its own.
            creation = origin_of(kernel)
            for program in creation.things if creation else []:
                if program.maker and any("-cl-std=CL" in build.arguments[3].text for build in program.maker.builds):
                    effect.writes.add(program)

    def touched(self, step: Step) -> set[Thing]:
        return self.of[step].reads | self.of[step].writes

    def end(self, queue: Thing, last: Step | None, wait: Step) -> None:
        """At `wait` the host learns that `last` is over, or with None all that the queue has."""
        pending = self.pending[queue]
        if last is not None and last not in pending:
            return
        over = pending[:] if last is None else pending[: pending.index(last) + 1] if in_order(queue) else [last]
        ended = set(over)
        self.pending[queue] = [step for step in pending if step not in ended]
        for effect in map(self.of.__getitem__, over):
            effect.waits.append(wait)
            if len(effect.waits) == len(effect.queues):
                effect.over_at = self.of[wait].index

    def follow_queues(self, step: Step) -> None:
        effect, things = self.of[step], step.things
        if is_command(step):
            recordings = [thing.maker for thing in of_kind("commands", things) if thing.maker]
            own = of_kind("queue", things) or [queue for made in recordings for queue in of_kind("queue", made.things)]
            effect.queues = list(dict.fromkeys(own))
            # A blocking write says that its source is free. Only another queue can tell whether it is over.
            sends = "Write" in step.verb
            if blocks(step) and sends and self.one_queue and all(map(in_order, effect.queues)):
                effect.over_at = effect.index
                return
            for queue in effect.queues:
                self.pending[queue].append(step)
                if blocks(step) and not sends and step.illegal is None:
                    self.end(queue, step, step)
        elif step.verb == "clFinish" and things:
            self.end(things[0], None, step)
        elif step.verb in HOST_WAITS:
            for command in [event.maker for event in of_kind("event", things) if event.maker]:
                for queue in self.of[command].queues:
                    self.end(queue, command, step)
