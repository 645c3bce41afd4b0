"""What OpenCL promises about the order of commands, and the steps that let a program end.

A command, a user event or an access by the host is one bit. A set of them is an integer.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from .steps import MEMORY_OBJECTS, Object, Ref, Step

HOST_WAITS = ("clWaitForEvents", "called", "succeeded")
SOON, LATE = "sleep_and_set", "sleep_long_and_set"  # the threads of helpers.c
RELEASES = {
    **dict.fromkeys(MEMORY_OBJECTS, "clReleaseMemObject"),
    "event": "clReleaseEvent",
    "kernel": "clReleaseKernel",
    "sampler": "clReleaseSampler",
    "commands": "clReleaseCommandBufferKHR",
    "queue": "clReleaseCommandQueue",
}


def is_blocking(step: Step) -> bool:
    return step.named.get("blocking") == "CL_TRUE" and step.illegal is None


def is_complete_on_return(step: Step) -> bool:
    """Before OpenCL 2.2, a blocking write only says that its source is free."""
    return is_blocking(step) and not step.verb.startswith("clEnqueueWrite")


class Order:
    def __init__(self, tracks_commands: bool = True) -> None:
        """Without `tracks_commands` only user events get bits, which keeps the sets small however long a case is."""
        self.tracks_commands = tracks_commands
        self.count = 0
        self.known = {0: 0}  # by thread: what it knows to be complete
        self.bits: dict[Object, int] = {}  # by event
        self.implied: dict[Object, int] = defaultdict(int)  # by event: all that is complete once it is
        self.unset: dict[Object, int] = {}  # the user events that nobody has set, or is about to
        self.out_of_order: set[Object] = set()
        self.queues: dict[Object, list[Object]] = {}  # by command buffer
        self.enqueued: dict[tuple[Object, int], int] = defaultdict(int)  # by queue and thread
        self.barrier: dict[tuple[Object, int], int] = defaultdict(int)  # the same: what the next command follows
        self.unflushed: dict[Object, int] = defaultdict(int)
        # Of the last step:
        self.own = 0
        self.before = 0  # what is complete when its command starts
        self.awaited = 0  # what the host waited for

    def new_bits(self, count: int = 1) -> int:
        self.count += count
        return (1 << count) - 1 << self.count - count

    def queues_of(self, step: Step) -> list[Object]:
        return step.of_kind("queue") or [queue for one in step.of_kind("commands") for queue in self.queues[one]]

    def all_of(self, queue: Object, thread: int) -> int:
        return self.enqueued[queue, thread] | (self.enqueued[queue, 0] if thread else 0)

    def enqueue(self, step: Step, parts: int) -> None:
        self.own = self.new_bits(parts) if self.tracks_commands else 0
        is_barrier = step.verb == "clEnqueueBarrierWithWaitList"
        follows_all = (is_barrier or step.verb == "clEnqueueMarkerWithWaitList") and not step.waits
        queues = self.queues_of(step)
        for event in step.waits:
            self.before |= self.implied[event]
        for queue in queues:
            self.before |= self.all_of(queue, step.thread) if follows_all else self.barrier[queue, step.thread]
        implied = self.before | self.own
        for queue in queues:
            self.enqueued[queue, step.thread] |= implied
            self.unflushed[queue] = 0 if is_blocking(step) else self.unflushed[queue] | self.own
            if is_barrier or queue not in self.out_of_order:
                self.barrier[queue, step.thread] = implied
        for event in step.makes[bool(step.result) :]:
            self.bits[event], self.implied[event] = self.own, implied
        self.awaited = implied if is_blocking(step) else 0

    def start_or_join(self, step: Step) -> None:
        if step.thread not in self.known:
            self.known[step.thread] = self.known[0]
            self.barrier.update({(q, step.thread): bits for (q, of), bits in self.barrier.items() if of == 0})
        if step.verb == "joined":
            for thread in [thread for thread in self.known if thread]:
                self.known[0] |= self.known.pop(thread)
            for table in (self.enqueued, self.barrier):
                for queue, thread in [key for key in table if key[1]]:
                    table[queue, 0] |= table.pop((queue, thread))

    def follow(self, step: Step, parts: int = 1) -> None:
        """`parts` is the number of commands in a command buffer that the step enqueues."""
        self.start_or_join(step)
        self.own, self.before, self.awaited = 0, self.known[step.thread], 0
        verb, made = step.verb, step.result
        if step.illegal:
            return
        if step.is_command:
            self.enqueue(step, parts)
        elif made and verb == "clCreateCommandQueue" and step.named["properties"] & 1:
            self.out_of_order.add(made)
        elif made and made.kind == "commands":
            self.queues[made] = self.queues_of(step)
        elif made and verb == "clCreateUserEvent":
            self.bits[made] = self.implied[made] = self.unset[made] = self.new_bits()
        elif verb in ("clSetUserEventStatus", "blocked") and step.uses:
            self.unset.pop(step.uses[0], 0)
        elif verb in ("clFlush", "clFinish", "clReleaseCommandQueue") and step.uses:
            self.unflushed[step.uses[0]] = 0
            self.awaited = self.all_of(step.uses[0], step.thread) if verb == "clFinish" else 0
        elif verb in (*HOST_WAITS, "poll"):
            for event in step.uses:
                self.awaited |= self.implied[event]
                for queue, bits in self.unflushed.items() if verb in ("clWaitForEvents", "succeeded") else ():
                    self.unflushed[queue] = 0 if bits & self.bits.get(event, 0) else bits
        # A status that is polled is no synchronization point.
        if verb != "poll" and (not step.is_command or is_complete_on_return(step)):
            self.known[step.thread] |= self.awaited

    def blocking_events(self) -> list[Object]:
        """The user events without which the last step would never return."""
        return [event for event, bit in self.unset.items() if bit & self.awaited]


def with_timers(steps: list[Step]) -> list[Step]:
    """A thread sets a user event: soon where the host would wait behind it for ever, and late in case a call blocks."""
    order = Order(tracks_commands=False)
    setters = {step.uses[0]: step.thread for step in steps if step.verb == "clSetUserEventStatus" and step.uses}
    timed: dict[Object, None] = {}  # until the host sets it too
    made = []
    for step in steps:
        order.follow(step)
        blocking = list(order.unset) if step.verb == "clMemBlockingFreeINTEL" else order.blocking_events()
        for event in [event for event in blocking if setters.get(event, step.thread) == step.thread]:
            made.append(Step("set_later", (Ref(event), SOON), thread=step.thread))
            del order.unset[event]
            timed[event] = None
        if step.verb in ("gate", "blocked"):
            timed[step.uses[0]] = None
            step = replace(step, verb="set_later", arguments=(step.arguments[0], LATE if step.verb == "gate" else SOON))
        elif step.verb == "clSetUserEventStatus" and timed.keys() & step.uses:
            del timed[step.uses[0]]
            step = replace(step, verb="set_again", arguments=step.arguments[:1])
        elif step.verb in ("pending", "alive"):
            step = replace(step, unless_set=tuple(timed))
        made.append(step)
    return made + [
        Step("set_again", (Ref(event),)) if event in timed else Step("clSetUserEventStatus", (Ref(event), 0))
        for event in order.unset
    ]


def last_waits(steps: list[Step]) -> list[Step]:
    """A correct driver gets past the step that failed. The program must then leave no command behind."""
    order = Order(tracks_commands=False)
    busy: dict[Object, None] = {}
    for step in steps:
        order.follow(step)
        if step.is_command:
            busy.update(dict.fromkeys(order.queues_of(step)))
        in_order = not order.out_of_order.intersection(step.uses)
        is_done = step.verb == "clFinish" or (is_complete_on_return(step) and in_order)
        if (is_done and not step.thread) or step.verb == "clReleaseCommandQueue":
            busy.pop(next(iter(step.uses), Object("")), None)
    queues = [(Ref(queue),) for queue in busy]
    return [Step("clFlush", queue) for queue in queues[1:]] + [Step("clFinish", queue) for queue in queues]


def last_releases(steps: list[Step]) -> list[Step]:
    """For a loop: releases what these steps made and still hold, but not what is mapped."""
    held: Counter[Object] = Counter()
    mapped: dict[Object, Object] = {}
    contexts = {}
    for step in [step for step in steps if not step.illegal]:
        held.update(made for made in step.makes if made.kind in (*RELEASES, "svm", "usm"))
        if step.verb.startswith(("clRetain", "clRelease")):
            held[step.uses[0]] += 1 if step.verb.startswith("clRetain") else -1
        elif "Free" in step.verb:
            held.subtract(step.of_kind("svm", "usm"))
        elif step.verb == "clEnqueueUnmapMemObject":
            mapped.pop(step.uses[2], None)
        elif step.result and step.result.kind == "mapping":
            mapped[step.result] = step.uses[1]
        elif step.result:
            contexts[step.result] = step.arguments[:1]
    frees = {"svm": "clSVMFree", "usm": "clMemFreeINTEL"}
    return [
        Step(frees[item.kind], (*contexts[item], Ref(item)))
        if item.kind in frees
        else Step(RELEASES[item.kind], (Ref(item),))
        for item, count in reversed(held.items())
        if count > 0 and item not in mapped.values()
    ]
