"""What OpenCL promises about the order of commands, and the extra steps that a reproducer needs to end properly.

Each command, user event and access by the host is given one bit, so that an integer is a set of them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from .steps import MEMORY_OBJECTS, Object, Ref, Step

HOST_WAITS = ("clWaitForEvents", "called", "callback_of", "succeeded")
SHORT_TIMER, LONG_TIMER = "sleep_and_set", "sleep_long_and_set"  # the timer threads' functions in helpers.c
RELEASE_CALLS = {
    **dict.fromkeys(MEMORY_OBJECTS, "clReleaseMemObject"),
    "event": "clReleaseEvent",
    "kernel": "clReleaseKernel",
    "sampler": "clReleaseSampler",
    "semaphore": "clReleaseSemaphoreKHR",
    "commands": "clReleaseCommandBufferKHR",
    "queue": "clReleaseCommandQueue",
}


def is_blocking(step: Step) -> bool:
    return step.parameters.get("blocking") == "CL_TRUE" and step.illegal is None


def is_complete_on_return(step: Step) -> bool:
    """Whether the command is complete when its call returns.

    A blocking write need not be: before OpenCL 2.2, its return only means that its source may be reused.
    """
    return is_blocking(step) and not step.operation.startswith("clEnqueueWrite")


class Order:
    """Follows steps one by one, and works out what is certain to be complete at each."""

    def __init__(self, tracks_commands: bool = True) -> None:
        """Without `tracks_commands` only user events get bits, which keeps the sets small however long a case is."""
        self.tracks_commands = tracks_commands
        self.bit_count = 0
        self.known_complete = {0: 0}  # by thread, what that thread knows to be complete
        self.event_bit: dict[Object, int] = {}  # by event, the bit of its command, or the bit of a user event
        self.complete_with: dict[Object, int] = defaultdict(int)  # by event, all that is complete once it is
        self.unset_user_events: dict[Object, int] = {}  # those that neither the host nor a timer thread has set yet
        self.out_of_order: set[Object] = set()  # the out-of-order queues
        self.command_buffer_queues: dict[Object, list[Object]] = {}
        # By queue and thread, all that is complete once the commands enqueued so far are.
        self.enqueued: dict[tuple[Object, int], int] = defaultdict(int)
        # By queue and thread, what the next command follows even without a wait list.
        self.next_follows: dict[tuple[Object, int], int] = defaultdict(int)
        self.unflushed: dict[Object, int] = defaultdict(int)  # by queue, the commands since its last flush
        # The rest describes the step that was followed last.
        self.step_bits = 0
        self.complete_at_start = 0  # what is complete when its command starts
        self.awaited = 0  # what the host waited for

    def new_bits(self, count: int = 1) -> int:
        self.bit_count += count
        return (1 << count) - 1 << self.bit_count - count

    def queues_of(self, step: Step) -> list[Object]:
        command_buffers = step.used_of_kind("commands")
        return step.used_of_kind("queue") or [
            queue for buffer in command_buffers for queue in self.command_buffer_queues[buffer]
        ]

    def commands_in(self, queue: Object, thread: int) -> int:
        """The commands that the thread knows to be in the queue: its own, and those of the main thread."""
        return self.enqueued[queue, thread] | (self.enqueued[queue, 0] if thread else 0)

    def enqueue(self, step: Step, bit_count: int) -> None:
        self.step_bits = self.new_bits(bit_count) if self.tracks_commands else 0
        is_barrier = step.operation == "clEnqueueBarrierWithWaitList"
        follows_all = (is_barrier or step.operation == "clEnqueueMarkerWithWaitList") and not step.wait_list
        queues = self.queues_of(step)
        semaphores = step.used_of_kind("semaphore")
        signals = step.operation == "clEnqueueSignalSemaphoresKHR"
        for event in step.wait_list + ([] if signals else semaphores):
            self.complete_at_start |= self.complete_with[event]
        for queue in queues:
            self.complete_at_start |= (
                self.commands_in(queue, step.thread) if follows_all else self.next_follows[queue, step.thread]
            )
        complete_with = self.complete_at_start | self.step_bits
        for queue in queues:
            self.enqueued[queue, step.thread] |= complete_with
            self.unflushed[queue] = 0 if is_blocking(step) else self.unflushed[queue] | self.step_bits
            if is_barrier or queue not in self.out_of_order:
                self.next_follows[queue, step.thread] = complete_with
        for event in step.creates[bool(step.result) :] + (semaphores if signals else []):
            self.event_bit[event], self.complete_with[event] = self.step_bits, complete_with
        self.awaited = complete_with if is_blocking(step) else 0

    def follow_threads(self, step: Step) -> None:
        """A new thread starts with what the main thread knows, and passes on what it knows when it is joined."""
        if step.thread not in self.known_complete:
            self.known_complete[step.thread] = self.known_complete[0]
            self.next_follows.update(
                {(queue, step.thread): bits for (queue, thread), bits in self.next_follows.items() if thread == 0}
            )
        if step.operation == "joined":
            for thread in [thread for thread in self.known_complete if thread]:
                self.known_complete[0] |= self.known_complete.pop(thread)
            for table in (self.enqueued, self.next_follows):
                for queue, thread in [key for key in table if key[1]]:
                    table[queue, 0] |= table.pop((queue, thread))

    def follow(self, step: Step, bit_count: int = 1) -> None:
        """Takes the next step. `bit_count` is the number of bits that a command needs: more for a command buffer."""
        self.follow_threads(step)
        self.step_bits, self.complete_at_start, self.awaited = 0, self.known_complete[step.thread], 0
        operation, created = step.operation, step.result
        if step.illegal:
            return
        if step.is_command:
            self.enqueue(step, bit_count)
        elif created and step.queue_properties & 1:
            self.out_of_order.add(created)
        elif created and created.kind == "commands":
            self.command_buffer_queues[created] = self.queues_of(step)
        elif created and operation == "clCreateUserEvent":
            self.event_bit[created] = self.complete_with[created] = self.unset_user_events[created] = self.new_bits()
        elif operation in ("clSetUserEventStatus", "blocked") and step.uses:
            self.unset_user_events.pop(step.uses[0], 0)
        elif operation == "relay":
            user_event, earlier = step.uses
            self.unset_user_events.pop(user_event, 0)
            self.complete_with[user_event] = self.complete_with[earlier]
        elif operation in ("clFlush", "clFinish", "clReleaseCommandQueue") and step.uses:
            self.unflushed[step.uses[0]] = 0
            self.awaited = self.commands_in(step.uses[0], step.thread) if operation == "clFinish" else 0
        elif operation in (*HOST_WAITS, "poll"):
            for event in step.uses:
                self.awaited |= self.complete_with[event]
                for queue, bits in self.unflushed.items() if operation in ("clWaitForEvents", "succeeded") else ():
                    self.unflushed[queue] = 0 if bits & self.event_bit.get(event, 0) else bits
        # Polling an event's status is no synchronization point, so the host learns nothing about memory from it.
        if operation != "poll" and (not step.is_command or is_complete_on_return(step)):
            self.known_complete[step.thread] |= self.awaited

    def blocking_user_events(self) -> list[Object]:
        """The user events that are not set, and without which the last step would never return."""
        return [event for event, bit in self.unset_user_events.items() if bit & self.awaited]


def with_timer_threads(steps: list[Step]) -> list[Step]:
    """Adds timer threads that set user events, and sets those that are still unset at the end.

    A short timer is started where the host waits for a command behind a user event, and would otherwise wait for ever.
    A long timer replaces the test's watchdog, in case a call blocks that should not.
    """
    order = Order(tracks_commands=False)
    setting_threads = {
        step.uses[0]: step.thread for step in steps if step.operation == "clSetUserEventStatus" and step.uses
    }
    with_timer: dict[Object, None] = {}  # the events that have a timer thread, and that the host has not set yet
    result = []
    for step in steps:
        order.follow(step)
        blocking = (
            list(order.unset_user_events)
            if step.operation == "clMemBlockingFreeINTEL"
            else order.blocking_user_events()
        )
        for event in [event for event in blocking if setting_threads.get(event, step.thread) == step.thread]:
            result.append(Step("set_later", (Ref(event), SHORT_TIMER), thread=step.thread))
            del order.unset_user_events[event]
            with_timer[event] = None
        if step.operation in ("gate", "blocked"):
            with_timer[step.uses[0]] = None
            timer = LONG_TIMER if step.operation == "gate" else SHORT_TIMER
            step = replace(step, operation="set_later", arguments=(step.arguments[0], timer))
        elif step.operation == "clSetUserEventStatus" and with_timer.keys() & step.uses:
            del with_timer[step.uses[0]]
            step = replace(step, operation="set_again", arguments=step.arguments[:1])
        elif step.operation in ("pending", "alive"):
            step = replace(step, passes_if_set=tuple(with_timer))
        result.append(step)
    return result + [
        Step("set_again", (Ref(event),)) if event in with_timer else Step("clSetUserEventStatus", (Ref(event), 0))
        for event in order.unset_user_events
    ]


def final_waits(steps: list[Step]) -> list[Step]:
    """The steps that finish all queues at the end.

    A correct driver gets past the step that failed, and the reproducer must then not exit with commands still running.
    """
    order = Order(tracks_commands=False)
    busy_queues: dict[Object, None] = {}
    for step in steps:
        order.follow(step)
        if step.is_command:
            busy_queues.update(dict.fromkeys(order.queues_of(step)))
        in_order = not order.out_of_order.intersection(step.uses)
        is_done = step.operation == "clFinish" or (is_complete_on_return(step) and in_order)
        if (is_done and not step.thread) or step.operation == "clReleaseCommandQueue":
            busy_queues.pop(next(iter(step.uses), Object("")), None)
    queues = [(Ref(queue),) for queue in busy_queues]
    return [Step("clFlush", queue) for queue in queues[1:]] + [Step("clFinish", queue) for queue in queues]


def final_releases(steps: list[Step]) -> list[Step]:
    """The steps that end a round of a loop.

    They release what the round created and still holds, unless it is mapped.
    """
    held: Counter[Object] = Counter()
    mapped: dict[Object, Object] = {}
    contexts = {}
    for step in [step for step in steps if not step.illegal]:
        held.update(created for created in step.creates if created.kind in (*RELEASE_CALLS, "svm", "usm"))
        if step.operation.startswith(("clRetain", "clRelease")):
            held[step.uses[0]] += 1 if step.operation.startswith("clRetain") else -1
        elif "Free" in step.operation:
            held.subtract(step.used_of_kind("svm", "usm"))
        elif step.operation == "clEnqueueUnmapMemObject":
            mapped.pop(step.uses[2], None)
        elif step.result and step.result.kind == "mapping":
            mapped[step.result] = step.uses[1]
        elif step.result:
            contexts[step.result] = step.arguments[:1]
    frees = {"svm": "clSVMFree", "usm": "clMemFreeINTEL"}
    return [
        Step(frees[item.kind], (*contexts[item], Ref(item)))
        if item.kind in frees
        else Step(RELEASE_CALLS[item.kind], (Ref(item),))
        for item, count in reversed(held.items())
        if count > 0 and item not in mapped.values()
    ]
