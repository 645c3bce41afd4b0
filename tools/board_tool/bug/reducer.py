"""Makes a failing reproducer smaller for as long as it still fails, in the manner of delta debugging."""

from __future__ import annotations

import struct
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from typing import TypeVar

from ..repro.c_file import c_file
from ..repro.host_memory import element_types_of
from ..repro.order import with_timer_threads
from ..repro.reproducer import Reproducer, with_only_checks
from ..repro.steps import NoReproducer, Step
from . import edits, kernels
from .accesses import IllegalEdit
from .checks import traced_facts_of, validate_edit, with_joined_comparisons, with_split_comparisons

Item = TypeVar("Item")
MANY_STEPS = 200  # from this number of steps on, a reproducer counts as long
MOST_ROUNDS, MOST_COMMANDS, MOST_BYTES = 2000, 6000, 256 << 20  # the limits for all rounds of a loop together
# The steps in which the host may sleep.
SLOW_STEPS = {"pause", "idle", "set_later", "pending", "alive", "await", "destroyed", "references"}
ALWAYS_AVAILABLE_BYTES = 32 << 20  # an edit may raise the memory in use to this, unless running out of it is the fault


class Outcome(Enum):
    """How a run of a reproducer ends, by its exit status."""

    FAILS = 1
    PASSES = 0
    CANNOT_TELL = 125


def with_loop(reproducer: Reproducer) -> Reproducer:
    """The reproducer with a loop around its steps, for a race.

    The loop has as many rounds as the limits on commands and memory allow, and at least two. If the host sleeps in it,
    it has at most three.
    """
    if reproducer.measures_growth:
        return reproducer
    steps = reproducer.steps
    commands = sum(step.is_command for step in steps)
    size = sum(step.parameters.get("size", 0) for step in steps if step.result and not step.illegal)
    most_rounds = 3 if any(step.operation in SLOW_STEPS for step in with_timer_threads(steps)) else MOST_ROUNDS
    rounds = min(most_rounds, MOST_COMMANDS // (commands + 1), MOST_BYTES // (size + 1))
    return replace(reproducer, rounds=max(rounds, 2))


def with_suspected_step_marked(reproducer: Reproducer) -> Reproducer:
    """For a crash or a hang, moves the mark `fails` to the step that probably caused it.

    That is the last command, if no object was created after it. Otherwise, and in a loop or with threads, any step may
    be the cause, and none is marked.
    """
    if reproducer.symptom not in ("crash", "hang"):
        return reproducer
    steps = reproducer.steps
    last = next((step for step in reversed(steps) if step.is_command or step.is_recorded or step.creates), None)
    failing = next((step for step in steps if step.fails), None)
    if failing and (failing.illegal or failing.operation == "clBuildProgram"):
        return reproducer
    may_be_race = reproducer.rounds != 1 or any(step.thread for step in steps)
    suspect = last if last and (last.is_command or last.is_recorded) and not may_be_race else None
    return replace(reproducer, steps=[replace(step, fails=step is suspect) for step in steps])


def describe_deletion(chunk: Sequence[object]) -> str:
    """The description of deleting these items. It is empty unless they are a single call that creates no object."""
    step = chunk[0] if len(chunk) == 1 else None
    if not isinstance(step, Step) or not step.is_call or edits.creates_object(step):
        return ""
    return "without the kernel" if step.by_kernel else f"without {step.operation}"


def element_size(steps: list[Step]) -> int:
    """The size of the data's elements. An edit must not reduce it, since words and channels read better than bytes."""
    return struct.calcsize(element_types_of(steps)[0])


def timer_count(steps: list[Step]) -> int:
    return sum(step.operation == "set_later" for step in with_timer_threads(steps))


class Reducer:
    """Holds the smallest reproducer that has failed so far, and tries edits of it."""

    def __init__(
        self, reproducer: Reproducer, run_candidate: Callable[[Reproducer, str], Outcome], deadline: float
    ) -> None:
        """`reproducer` is known to fail. `run_candidate` runs a candidate, and is also given its C source."""
        self.run_candidate, self.deadline = run_candidate, deadline
        self.reproducer = with_suspected_step_marked(reproducer)
        self.accepted = [self.reproducer]  # every candidate that failed, in order
        self.outcomes: dict[str, Outcome] = {}  # by C source, so that no candidate runs twice
        self.passes_when: dict[str, None] = {}  # descriptions of the edits that made the current reproducer pass
        self.tried_numbers: set[object] = set()
        self.turn_kernels_into_copies()
        self.reproducer = replace(self.reproducer, steps=with_joined_comparisons(self.reproducer.steps))
        self.traced = traced_facts_of(self.reproducer.steps)

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def try_candidate(self, candidate: Reproducer, description: str = "") -> Outcome | None:
        """Runs a candidate, and makes it the current reproducer if it fails. Returns None if it was not run."""
        try:
            candidate = with_loop(candidate) if candidate.rounds > 1 else candidate
            source = c_file(candidate)
        except NoReproducer:
            return None
        if source not in self.outcomes:
            if self.is_out_of_time:
                return None
            self.outcomes[source] = self.run_candidate(candidate, source)
            if self.outcomes[source] is Outcome.FAILS:
                self.passes_when = {}
                self.accepted.append(candidate)
        if self.outcomes[source] is Outcome.FAILS:
            self.reproducer = candidate
        elif self.outcomes[source] is Outcome.PASSES and description:
            self.passes_when[description] = None
        return self.outcomes[source]

    def can_show_the_fault(self, steps: list[Step]) -> bool:
        """Whether the edited steps still have a check, or the step that failed, as the symptom requires."""
        if self.reproducer.symptom == "check":
            return any(step.is_check for step in steps)
        return any(step.fails for step in steps) or not any(step.fails for step in self.reproducer.steps)

    def outcome_of_edit(self, steps: list[Step], description: str = "") -> Outcome | None:
        """Validates edited steps on the model, and tries them as a candidate.

        Returns None without a run if the edit changes nothing, may be illegal, cannot show the fault, or would make the
        reproducer harder to read or slower.
        """
        current = self.reproducer.steps
        if self.is_out_of_time or (len(steps) == len(current) and all(a is b for a, b in zip(steps, current))):
            return None
        available_bytes = 0 if self.reproducer.symptom == "any error" else ALWAYS_AVAILABLE_BYTES
        try:
            steps = validate_edit(steps, self.traced, available_bytes)
            if element_size(steps) < element_size(current):
                return None
        except (IllegalEdit, NoReproducer):
            return None
        if not self.can_show_the_fault(steps) or timer_count(steps) > timer_count(current):
            return None
        return self.try_candidate(replace(self.reproducer, steps=steps), description)

    def try_edit(self, steps: list[Step], description: str = "") -> bool:
        """Tries edited steps, and returns whether they still fail and were therefore kept."""
        return self.outcome_of_edit(steps, description) is Outcome.FAILS

    def turn_kernels_into_copies(self) -> None:
        """Tries simple copy kernels in place of the tests' own kernels: all at once, and then one by one.

        These edits do not change what a check expects, so they need no model. They come first, so that the model learns
        from steps whose data it can follow.
        """
        names = kernels.launched_kernels(self.reproducer.steps)
        for chosen in [set(names), *({name} for name in names if names[1:])] if names else []:
            steps = kernels.with_kernels_as_copies(self.reproducer.steps, chosen)
            if steps != self.reproducer.steps:
                self.try_candidate(replace(self.reproducer, steps=steps))

    def delete_in_chunks(
        self,
        items_in: Callable[[list[Step]], list[Item]],
        without: Callable[[list[Step], list[Item]], list[Step]],
        most_chunks: int | None = None,
    ) -> None:
        """Tries to delete all items at once, then each half, each quarter and so on.

        It goes down to single items, or stops once there are `most_chunks` chunks.
        """
        size = len(items_in(self.reproducer.steps))
        while size and not self.is_out_of_time:
            items = items_in(self.reproducer.steps)
            end = len(items)
            while end > 0 and not self.is_out_of_time:
                chunk = items[max(end - size, 0) : end]
                if chunk and self.try_edit(without(self.reproducer.steps, chunk), describe_deletion(chunk)):
                    items = items_in(self.reproducer.steps)
                end = min(end - size, len(items))
            if size == 1 or (most_chunks and size * most_chunks <= len(items)):
                return
            size = (min(size, len(items)) + 1) // 2

    def delete_commands_with_their_objects(self) -> None:
        self.delete_in_chunks(
            edits.actions_in,
            lambda steps, chunk: edits.without_unused(edits.without_steps(steps, chunk)),
            most_chunks=8,
        )

    def delete_steps(self) -> None:
        self.try_edit(edits.without_unused(self.reproducer.steps))
        self.delete_in_chunks(edits.actions_in, edits.without_steps)
        self.try_edit(edits.without_unused(self.reproducer.steps))
        self.delete_in_chunks(lambda steps: [step for step in steps if edits.creates_object(step)], edits.without_steps)

    def simplify(self) -> None:
        """Tries each simplification. After one is kept, it lists them anew and goes on from the same position."""
        resume_at = 0
        while not self.is_out_of_time:
            for at, (steps, description) in enumerate(edits.simplifications(self.reproducer.steps)):
                accepted_before = len(self.accepted)
                if at >= resume_at and self.try_edit(steps, description) and len(self.accepted) > accepted_before:
                    resume_at = at
                    break
            else:
                return

    def shrink(self, numbers: list[edits.Number]) -> None:
        """Sets these numbers together to the smallest value with which the reproducer still fails.

        It tries the smallest legal value first, and then bisects.
        """
        steps = self.reproducer.steps
        key = tuple((steps[number.step_index].line, number.name, number.item, number.value) for number in numbers)
        values = sorted(set.intersection(*(set(number.smaller_values()) for number in numbers)))
        is_first = True
        while values and key not in self.tried_numbers:
            at = 0 if is_first else len(values) // 2
            outcome = self.outcome_of_edit(edits.with_numbers_set(steps, numbers, values[at]))
            values = values[:at] if outcome is Outcome.FAILS else values[at + 1 :]
            is_first = is_first and outcome is None
        if not is_first:
            self.tried_numbers.add(key)

    def numbers_equal_to(self, value: int) -> list[edits.Number]:
        return [number for number in edits.numbers_in(self.reproducer.steps) if number.value == value]

    def shrink_numbers(self) -> None:
        """Shrinks the sizes, offsets and pitches: equal ones together, and then each by itself.

        Equal numbers usually have to change together, and a large one often cannot shrink before the small ones have.
        """
        for value in sorted({number.value for number in edits.numbers_in(self.reproducer.steps)}):
            if len(equal := self.numbers_equal_to(value)) > 1:
                self.shrink(equal)
            unchanged = self.numbers_equal_to(value)
            for number in reversed(unchanged) if len(unchanged) < MANY_STEPS else ():
                if number in edits.numbers_in(self.reproducer.steps) and number.name != "pointer":
                    self.shrink([number])

    def zero_an_offset(self) -> bool:
        """Tries 0 for each offset and pitch, and returns whether one such edit was kept.

        Usually none is, but the edits that pass tell the report which offsets and pitches the fault needs.
        """
        steps = self.reproducer.steps
        offsets = [
            number for number in edits.numbers_in(steps) if not number.is_size and steps[number.step_index].is_call
        ]
        return any(
            self.try_edit(edits.with_numbers_set(steps, [offset], 0), offset.describe_zeroing(steps))
            for offset in offsets
        )

    def use_counting_data(self) -> None:
        steps = self.reproducer.steps
        for element in edits.counting_types(steps):
            if self.try_edit(edits.with_counting_data(steps, element)):
                return

    def try_largest_edits(self, device_type: str) -> None:
        """Tries the edits that save most: no search for the device, no copy kernels, and nothing that is unused.

        Without kernels to build, all later candidates also run much faster.
        """
        self.try_candidate(replace(self.reproducer, device_type=device_type))
        steps = self.reproducer.steps
        without_kernels = [
            replace(step, by_kernel=False) if edits.can_be_copy_command(step) else step for step in steps
        ]
        if not self.try_edit(edits.without_unused(without_kernels)):
            self.try_edit(edits.without_unused(steps))
        self.try_edit(kernels.without_kernels(self.reproducer.steps, kernels.unused_kernels(self.reproducer.steps)))

    def delete_coarsely(self) -> None:
        """Deletes the checks that passed, and large chunks of commands.

        If the reproducer stays long, the fault may just need many calls, no matter which. Then a loop around a few does
        as well.
        """
        start = self.reproducer
        if start.rounds == 1 and any(step.fails for step in start.steps):
            self.try_edit(with_only_checks(start, ()).steps)
        self.delete_commands_with_their_objects()
        if len(self.reproducer.steps) > MANY_STEPS and start.rounds == 1:
            without_loop = self.reproducer
            if self.try_candidate(with_loop(start)) is Outcome.FAILS:
                self.delete_commands_with_their_objects()
            if len(self.reproducer.steps) >= len(without_loop.steps):
                self.reproducer = without_loop

    def reduce(self, device_type: str = "") -> Reproducer:
        """Tries all edits until none is kept or the time is up, and returns the reduced reproducer.

        If `device_type` is given, the traced device is the first one of that type.
        """
        self.try_largest_edits(device_type)
        self.delete_coarsely()
        comparisons_are_split = False
        while not self.is_out_of_time:
            accepted_before = len(self.accepted)
            self.delete_steps()
            for name in kernels.launched_kernels(self.reproducer.steps):
                self.try_edit(edits.without_unused(kernels.with_kernels_as_copies(self.reproducer.steps, {name})))
            self.delete_in_chunks(kernels.unused_kernels, kernels.without_kernels)
            self.try_edit(kernels.without_kernels(self.reproducer.steps, []))
            self.try_edit(kernels.with_empty_kernels(self.reproducer.steps), "with an empty kernel")
            self.delete_in_chunks(kernels.stores_in_kernels, kernels.without_lines)
            self.simplify()
            self.shrink_numbers()
            self.use_counting_data()
            if comparisons_are_split and len(self.accepted) == accepted_before and not self.zero_an_offset():
                break
            comparisons_are_split = True
            self.reproducer = replace(self.reproducer, steps=with_split_comparisons(self.reproducer.steps))
        return self.reproducer
