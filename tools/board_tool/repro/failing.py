"""The steps of a failed case up to the one that failed, and how that failure shows."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .parser import Parser
from .steps import Error, NoProgram, Object, Ref, Step
from .trace import LARGEST_CASE, Failure

# The three codes for no memory, CL_MAP_FAILURE, and that of a wait for a command which failed.
OUT_OF_MEMORY = (-4, -5, -6, -12, -14)
MARKS = ("blocked", "attempt", "out_of_memory", "joined")
DEFAULT_TIMEOUT, LEAST_TIMEOUT = 60, 10
ROUNDS_OF_A_RACE = 100


@dataclass(frozen=True)
class Program:
    """All that a C file is made from."""

    failure: Failure
    steps: list[Step]
    # How the fault shows: `crash`, `hang`, `error` from the step that fails, `any error` from whichever call runs out
    # of memory, `accepted` for an illegal call, or `check`.
    symptom: str
    timeout: int  # seconds: for a call if the symptom is a hang, and else for the whole program
    rounds: int = 1
    device_type: str = ""  # if given, it takes the first device of this type, and does not look for that of the run
    shows_failure: bool = True  # the comment at the top has the run's message

    @property
    def error(self) -> Error | None:
        return next((step.returned for step in self.steps if step.fails), None)


def without_failed_attempts(steps: list[Step]) -> list[Step]:
    """Of an attempt that ran out of memory, only what later steps use stays, such as a program."""
    left: list[Step] = []
    dropped: set[Step] = set()
    start = 0
    for step in steps:
        if step.verb == "attempt":
            start = len(left)
        elif step.verb == "out_of_memory":
            dropped.update(left[start:])
        else:
            left.append(step)
    return with_needs([step for step in left if step not in dropped], left)


def with_needs(wanted: list[Step], steps: list[Step]) -> list[Step]:
    """Those of `steps` that are wanted, or make or build what those use."""
    kept = set(wanted)
    used = {item for step in wanted for item in step.uses}
    for step in reversed(steps):
        # An FPGA's image is loaded as a program that nothing names again.
        if used.intersection(step.makes) or step.verb == "clCreateProgramWithBinary":
            kept.add(step)
            used.update(step.uses + step.makes)
    return [step for step in steps if step in kept or (step.verb == "clBuildProgram" and used.intersection(step.uses))]


def is_refused(step: Step) -> bool:
    return step.returned is not None and step.illegal is None


def last_refusal(steps: list[Step]) -> int | None:
    """clSVMAlloc has no error code. If it returned NULL, nothing uses its result."""
    used: set[Object] = set()
    for at, step in reversed(list(enumerate(steps))):
        if is_refused(step) or (step.verb == "clSVMAlloc" and step.result not in used):
            return at
        used.update(step.uses)
    return None


def failing_place(steps: list[Step], failure: Failure) -> int | None:
    def last(found: list[bool]) -> int | None:
        return max((at for at, is_found in enumerate(found) if is_found), default=None)

    if failure.ending != "failed" or failure.passed:
        return len(steps) - 1
    if failure.kind == "data" and any(step.fails for step in steps):
        return next(at for at, step in enumerate(steps) if step.fails)
    if failure.rule == "call-returns-result":
        return last([step.is_call and bool(step.makes) for step in steps])
    if failure.kind == "validation":
        return last([step.illegal is not None for step in steps])
    if failure.rule == "kernels-build":
        return last([step.verb == "clBuildProgram" for step in steps])
    if failure.kind == "refusal" or failure.rule == "freed-memory-returns":
        return last_refusal(steps)
    # A comparison that failed has said so, and a query may have answered with the wrong size.
    is_query = failure.kind == "query" and steps[-1].verb.startswith("clGet")
    return len(steps) - 1 if is_query or (steps[-1].is_check and steps[-1].verb != "compare") else last_refusal(steps)


def symptom_of(step: Step, failure: Failure) -> str:
    if failure.ending != "failed":
        return "crash" if failure.ending == "crashed" else "hang"
    if failure.passed or failure.rule == "call-returns-result":
        return "check"
    if step.illegal:
        return "accepted"
    if step.returned:
        return "any error" if step.returned.value in OUT_OF_MEMORY or step.verb == "succeeded" else "error"
    return "error" if step.verb == "clSVMAlloc" else "check"


def up_to(place: int, steps: list[Step]) -> list[Step]:
    """Threads that run at that place go on to their end, and a comparison to the end of its block."""
    threads = False
    for at, step in enumerate(steps):
        threads = (threads or step.thread != 0) and step.verb != "joined"
        goes_on = step.verb == "compare" and [following.verb for following in steps[at + 1 : at + 2]] == ["compare"]
        if at >= place and not threads and not goes_on:
            return steps[: at + 1]
    return [*steps, Step("joined")]


def cleaned(steps: list[Step]) -> list[Step]:
    """Leaves out queries that decide nothing, and calls whose error the test allowed, with what depends on them."""
    left: list[Step] = []
    missing: set[Object] = set()
    for step in steps:
        if step.verb == "blocked":
            left.insert(-1, step)  # before the call that it is about
        elif missing.intersection(step.uses) or (is_refused(step) and not step.fails):
            missing.update(step.makes)
        elif step.fails or step.answer is not None or not (step.verb.startswith("clGet") or step.verb == "pitches"):
            left.append(step)
    return left


def with_failure_marked(steps: list[Step], failure: Failure) -> tuple[list[Step], str]:
    while steps and (steps[-1].verb in MARKS or (failure.ending != "failed" and steps[-1].verb.startswith("clGet"))):
        steps = steps[:-1]
    steps = without_failed_attempts(steps)
    place = failing_place(steps, failure) if steps else None
    if place is None:
        raise NoProgram(f"the trace does not hold the check that failed: {failure.text}")
    step, symptom = steps[place], symptom_of(steps[place], failure)
    marked = [replace(step, fails=not failure.passed)]
    if step.verb.startswith("clGet") and step.answer is None:
        marked = [replace(marked[0], answer=())]
    elif failure.rule == "call-returns-result":
        verb = "absent" if step.illegal else "exists"
        made = [item for item in step.makes if item.kind != "point"]
        marked = [step, *(Step(verb, (Ref(item),), step.line, step.thread, fails=True) for item in made)]
    others = [replace(other, fails=False) if other.fails else other for other in steps]
    steps = cleaned(up_to(place + len(marked) - 1, [*others[:place], *marked, *others[place + 1 :]]))
    if not failure.passed and not any(step.fails for step in steps):
        raise NoProgram(f"it rests on an earlier call that failed: {failure.text}")
    return steps, symptom


def program_of(failure: Failure, name: str, earlier_cases: bool = False) -> Program:
    """With all of the case's checks, also those that passed."""
    if failure.kind == "broken":
        raise NoProgram(f"the test could not do its job, which says nothing about the driver: {failure.text}")
    if failure.rule == "memory-stays-bounded":
        raise NoProgram(f"nothing would stop such a program from taking all of the machine's memory: {failure.text}")
    if not failure.own.is_complete:
        raise NoProgram(f"its part of the trace is larger than the limit of {LARGEST_CASE >> 20} MiB")
    cases = [case.lines for case in failure.earlier] if earlier_cases else []
    in_cases = {number for lines in cases for number, _ in lines}
    parser = Parser(name)
    lasting = parser.read([line for line in failure.lasting if line[0] not in in_cases])
    steps = [step for lines in cases for step in cleaned(without_failed_attempts(parser.read(lines)))]
    own, symptom = with_failure_marked(parser.read(failure.own.lines), failure)
    seconds = re.match(r"\d{1,6}", failure.option("--timeout") or "")
    timeout = max(int(seconds[0]) if seconds else DEFAULT_TIMEOUT, LEAST_TIMEOUT) * (1 if symptom == "hang" else 10)
    steps = with_needs(steps + own, lasting + steps + own)
    return Program(failure, steps, symptom, timeout, ROUNDS_OF_A_RACE if failure.passed else 1)


def with_checks(program: Program, verbs: set[str]) -> Program:
    """Keeps the check that failed, and the others of these verbs. A check that waits for an object stays as a wait."""
    steps = []
    for step in program.steps:
        if step.fails or not step.is_check or step.verb in verbs:
            steps.append(step)
        elif step.verb == "destroyed":
            steps.append(replace(step, verb="await"))
    return replace(program, steps=steps)
