"""Makes a failing program smaller for as long as it fails, in the manner of delta debugging."""

from __future__ import annotations

import struct
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from typing import TypeVar

from ..repro.failing import Program, with_checks
from ..repro.host_memory import element_of
from ..repro.order import with_timers
from ..repro.program import c_file
from ..repro.steps import NoProgram, Step
from . import edits, kernels
from .accesses import Illegal
from .checks import made_sound, reference_of, with_joined_comparisons, with_split_comparisons

Item = TypeVar("Item")
LONG_PROGRAM = 200  # steps
MOST_ROUNDS, MOST_COMMANDS, MOST_BYTES = 2000, 6000, 256 << 20  # of a loop
SLOW_STEPS = {"pause", "idle", "set_later", "pending", "alive", "await", "destroyed", "references"}
SPARE_BYTES = 32 << 20  # so much any device can hold, unless running out is the fault


class Outcome(Enum):
    FAILS = 1
    PASSES = 0
    CANNOT_TELL = 125


def looped(program: Program) -> Program:
    """With as many rounds as take a moment."""
    steps = program.steps
    commands = sum(step.is_command for step in steps)
    size = sum(step.named.get("size", 0) for step in steps if step.result and not step.illegal)
    most = 3 if any(step.verb in SLOW_STEPS for step in with_timers(steps)) else MOST_ROUNDS
    return replace(program, rounds=max(min(most, MOST_COMMANDS // (commands + 1), MOST_BYTES // (size + 1)), 2))


def with_suspect_marked(program: Program) -> Program:
    """A crash is that of the last command, if the program only waited since. Otherwise any step may have caused it."""
    if program.symptom not in ("crash", "hang"):
        return program
    steps = program.steps
    last = next((step for step in reversed(steps) if step.is_command or step.is_recorded or step.makes), None)
    failing = next((step for step in steps if step.fails), None)
    if failing and (failing.illegal or failing.verb == "clBuildProgram"):
        return program
    last = last if program.rounds == 1 else None  # a race may crash anywhere
    suspect = last if last and (last.is_command or last.is_recorded) and not any(s.thread for s in steps) else None
    return replace(program, steps=[replace(step, fails=step is suspect) for step in steps])


def deletion_in_words(chunk: Sequence[object]) -> str:
    step = chunk[0] if len(chunk) == 1 else None
    if not isinstance(step, Step) or not step.is_call or edits.is_maker(step):
        return ""
    return "without the kernel" if step.by_kernel else f"without {step.verb}"


def element_size(steps: list[Step]) -> int:
    """An edit must not turn words or channels into bytes."""
    return struct.calcsize(element_of(steps)[0])


def timer_count(steps: list[Step]) -> int:
    return sum(step.verb == "set_later" for step in with_timers(steps))


class Reducer:
    def __init__(self, program: Program, judge: Callable[[Program, str], Outcome], deadline: float) -> None:
        """`program` fails, and `judge` runs a candidate, which comes with its C text."""
        self.judge, self.deadline = judge, deadline
        self.program = with_suspect_marked(program)
        self.accepted = [self.program]
        self.outcomes: dict[str, Outcome] = {}
        self.passes_when: dict[str, None] = {}  # the edits that made the current program pass
        self.tried_numbers: set[object] = set()
        self.use_plain_kernels()
        self.program = replace(self.program, steps=with_joined_comparisons(self.program.steps))
        self.reference = reference_of(self.program.steps)

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def run(self, candidate: Program, words: str = "") -> Outcome | None:
        """Takes the candidate if it fails. None if it was not run."""
        try:
            candidate = looped(candidate) if candidate.rounds > 1 else candidate
            text = c_file(candidate)
        except NoProgram:
            return None
        if text not in self.outcomes:
            if self.is_out_of_time:
                return None
            self.outcomes[text] = self.judge(candidate, text)
            if self.outcomes[text] is Outcome.FAILS:
                self.passes_when = {}
                self.accepted.append(candidate)
        if self.outcomes[text] is Outcome.FAILS:
            self.program = candidate
        elif self.outcomes[text] is Outcome.PASSES and words:
            self.passes_when[words] = None
        return self.outcomes[text]

    def can_show_the_fault(self, steps: list[Step]) -> bool:
        if self.program.symptom == "check":
            return any(step.is_check for step in steps)
        return any(step.fails for step in steps) or not any(step.fails for step in self.program.steps)

    def outcome(self, steps: list[Step], words: str = "") -> Outcome | None:
        """Of an edit. None if it changes nothing, may be illegal, or cannot show the fault."""
        current = self.program.steps
        if self.is_out_of_time or (len(steps) == len(current) and all(a is b for a, b in zip(steps, current))):
            return None
        try:
            steps = made_sound(steps, self.reference, 0 if self.program.symptom == "any error" else SPARE_BYTES)
            if element_size(steps) < element_size(current):
                return None
        except (Illegal, NoProgram):
            return None
        if not self.can_show_the_fault(steps) or timer_count(steps) > timer_count(current):
            return None
        return self.run(replace(self.program, steps=steps), words)

    def take(self, steps: list[Step], words: str = "") -> bool:
        return self.outcome(steps, words) is Outcome.FAILS

    def use_plain_kernels(self) -> None:
        """These rewrites keep what each check expects, so they come before the model learns from the checks."""
        names = kernels.launched_kernels(self.program.steps)
        for chosen in [set(names), *({name} for name in names if names[1:])] if names else []:
            steps = kernels.with_plain_kernels(self.program.steps, chosen)
            if steps != self.program.steps:
                self.run(replace(self.program, steps=steps))

    def delete(
        self,
        items_in: Callable[[list[Step]], list[Item]],
        without: Callable[[list[Step], list[Item]], list[Step]],
        parts: int | None = None,
    ) -> None:
        """Tries to delete all items, then halves, quarters and so on: down to so many parts, or to single items."""
        size = len(items_in(self.program.steps))
        while size and not self.is_out_of_time:
            items = items_in(self.program.steps)
            end = len(items)
            while end > 0 and not self.is_out_of_time:
                chunk = items[max(end - size, 0) : end]
                if chunk and self.take(without(self.program.steps, chunk), deletion_in_words(chunk)):
                    items = items_in(self.program.steps)
                end = min(end - size, len(items))
            if size == 1 or (parts and size * parts <= len(items)):
                return
            size = (min(size, len(items)) + 1) // 2

    def delete_commands_with_their_objects(self) -> None:
        self.delete(edits.actions_in, lambda steps, chunk: edits.without_unused(edits.without(steps, chunk)), parts=8)

    def delete_steps(self) -> None:
        self.take(edits.without_unused(self.program.steps))
        self.delete(edits.actions_in, edits.without)
        self.take(edits.without_unused(self.program.steps))
        self.delete(lambda steps: [step for step in steps if edits.is_maker(step)], edits.without)

    def simplify(self) -> None:
        done = 0
        while not self.is_out_of_time:
            for at, (steps, words) in enumerate(edits.simplifications(self.program.steps)):
                before = len(self.accepted)
                if at >= done and self.take(steps, words) and len(self.accepted) > before:
                    done = at
                    break
            else:
                return

    def shrink(self, numbers: list[edits.Number]) -> None:
        """Tries the least value that is legal, and then bisects."""
        steps = self.program.steps
        key = tuple((steps[number.step].line, number.name, number.item, number.value) for number in numbers)
        values = sorted(set.intersection(*(set(number.smaller_values()) for number in numbers)))
        is_first = True
        while values and key not in self.tried_numbers:
            at = 0 if is_first else len(values) // 2
            outcome = self.outcome(edits.with_value(steps, numbers, values[at]))
            values = values[:at] if outcome is Outcome.FAILS else values[at + 1 :]
            is_first = is_first and outcome is None
        if not is_first:
            self.tried_numbers.add(key)

    def shrink_numbers(self) -> None:
        """Equal numbers mostly have to change together, and the small ones must shrink before the large ones can."""
        for value in sorted({number.value for number in edits.numbers_in(self.program.steps)}):
            if len(equal := [one for one in edits.numbers_in(self.program.steps) if one.value == value]) > 1:
                self.shrink(equal)
            by_step = defaultdict(list)
            for number in reversed(edits.numbers_in(self.program.steps)):
                by_step[number.value].append(number)
            for number in by_step[value] if len(by_step[value]) < LONG_PROGRAM else []:
                if number in edits.numbers_in(self.program.steps) and number.name != "pointer":
                    self.shrink([number])

    def zero_an_offset(self) -> bool:
        """Mostly this only finds out which offsets and pitches the fault needs."""
        steps = self.program.steps
        offsets = [number for number in edits.numbers_in(steps) if not number.is_size and steps[number.step].is_call]
        return any(self.take(edits.with_value(steps, [one], 0), one.zero_in_words(steps)) for one in offsets)

    def use_plain_data(self) -> None:
        steps = self.program.steps
        for element in edits.plain_elements(steps):
            if self.take(edits.with_plain_data(steps, element)):
                return

    def take_first_steps(self, device_type: str) -> None:
        """These save most. Without kernels, all later candidates also start much sooner."""
        self.run(replace(self.program, device_type=device_type))
        steps = self.program.steps
        without_kernels = [replace(step, by_kernel=False) if edits.has_plain_command(step) else step for step in steps]
        if not self.take(edits.without_unused(without_kernels)):
            self.take(edits.without_unused(steps))
        self.take(kernels.without_kernels(self.program.steps, kernels.unused_kernels(self.program.steps)))

    def delete_coarsely(self) -> None:
        """A program that stays long may need many calls, and not these ones. Then a loop around a few does as well."""
        start = self.program
        if start.rounds == 1 and any(step.fails for step in start.steps):
            self.take(with_checks(start, set()).steps)
        self.delete_commands_with_their_objects()
        if len(self.program.steps) > LONG_PROGRAM and start.rounds == 1:
            without_loop = self.program
            if self.run(looped(start)) is Outcome.FAILS:
                self.delete_commands_with_their_objects()
            if len(self.program.steps) >= len(without_loop.steps):
                self.program = without_loop

    def reduce(self, device_type: str = "") -> Program:
        """With a type, the device of the run is the first one of that type."""
        self.take_first_steps(device_type)
        self.delete_coarsely()
        is_split = False
        while not self.is_out_of_time:
            before = len(self.accepted)
            self.delete_steps()
            for name in kernels.launched_kernels(self.program.steps):
                self.take(edits.without_unused(kernels.with_plain_kernels(self.program.steps, {name})))
            self.delete(kernels.unused_kernels, kernels.without_kernels)
            self.take(kernels.without_kernels(self.program.steps, []))
            self.take(kernels.with_empty_kernels(self.program.steps), "with an empty kernel")
            self.delete(kernels.stores_in_kernels, kernels.without_lines)
            self.simplify()
            self.shrink_numbers()
            self.use_plain_data()
            if is_split and len(self.accepted) == before and not self.zero_an_offset():
                break
            is_split = True
            self.program = replace(self.program, steps=with_split_comparisons(self.program.steps))
        return self.program
