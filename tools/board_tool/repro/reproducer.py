"""Selects the steps of a failed case up to the one that failed, and decides how the failure shows."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from .growth import with_loop_of_growth
from .parser import Parser
from .steps import Error, NoReproducer, Object, Ref, Step
from .trace import LARGEST_CASE, Failure

# The errors by which a lack of memory can show: CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES,
# CL_OUT_OF_HOST_MEMORY, CL_MAP_FAILURE and CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.
OUT_OF_MEMORY = (-4, -5, -6, -12, -14)
MARKERS = ("blocked", "attempt", "out_of_memory", "joined", "repeated")  # steps that only mark a point, and cannot fail
DEFAULT_TIMEOUT, LEAST_TIMEOUT = 60, 10
ROUNDS_OF_A_RACE = 100


@dataclass(frozen=True)
class Reproducer:
    """A program that shows one failure, as the steps and the settings from which c_file.py writes its C source."""

    failure: Failure
    steps: list[Step]
    # How the fault shows: `crash`, `hang`, `error` from the step that fails, `any error` from whichever call runs out
    # of memory, `accepted` for an illegal call, or `check`.
    symptom: str
    timeout: int  # in seconds: for each call if the symptom is a hang, and otherwise for the whole run
    rounds: int = 1  # how often the steps are repeated
    device_type: str = ""  # if set, the first device of this type is used, instead of searching for the traced device
    quotes_failure: bool = True  # the comment at the top of the file quotes the traced run's message

    @property
    def measures_growth(self) -> bool:
        """Whether it has a loop of its own, whose every step is needed: without a release it would leak by itself."""
        return any(step.operation == "grows" for step in self.steps)

    @property
    def error(self) -> Error | None:
        """The error that the failing call returned in the traced run, if it returned one."""
        return next((step.returned for step in self.steps if step.fails), None)


def without_failed_attempts(steps: list[Step]) -> list[Step]:
    """Removes the steps of each attempt that ran out of memory, except those that later steps depend on."""
    kept: list[Step] = []
    dropped: set[Step] = set()
    start = 0
    for step in steps:
        if step.operation == "attempt":
            start = len(kept)
        elif step.operation == "out_of_memory":
            dropped.update(kept[start:])
        else:
            kept.append(step)
    return with_dependencies([step for step in kept if step not in dropped], kept)


def with_dependencies(wanted: list[Step], steps: list[Step]) -> list[Step]:
    """The wanted steps, and those among `steps` that create or build the objects that they use, in their order."""
    kept = set(wanted)
    used = {item for step in wanted for item in step.uses}
    for step in reversed(steps):
        # An FPGA's bitstream is loaded as an OpenCL program, which is needed although no later step uses it.
        if used.intersection(step.creates) or step.operation == "clCreateProgramWithBinary":
            kept.add(step)
            used.update(step.uses + step.creates)
    return [
        step for step in steps if step in kept or (step.operation == "clBuildProgram" and used.intersection(step.uses))
    ]


def is_refused(step: Step) -> bool:
    """Whether the step is a legal call that returned an error."""
    return step.returned is not None and step.illegal is None


def last_refusal(steps: list[Step]) -> int | None:
    """The index of the last legal call that failed.

    clSVMAlloc has no error code, so it counts as failed if no step uses its result.
    """
    used: set[Object] = set()
    for at, step in reversed(list(enumerate(steps))):
        if is_refused(step) or (step.operation == "clSVMAlloc" and step.result not in used):
            return at
        used.update(step.uses)
    return None


def failing_index(steps: list[Step], failure: Failure) -> int | None:
    """The index of the step at which the case failed, or None if the steps do not include it."""

    def last_true(matches: list[bool]) -> int | None:
        return max((at for at, is_match in enumerate(matches) if is_match), default=None)

    if failure.how_it_failed != "failed" or failure.passed_when_shrunk:
        return len(steps) - 1
    if failure.kind == "data" and any(step.fails for step in steps):
        return next(at for at, step in enumerate(steps) if step.fails)
    if failure.rule == "call-returns-result":
        return last_true([step.is_call and bool(step.creates) for step in steps])
    if failure.kind == "validation":
        return last_true([step.illegal is not None for step in steps])
    if failure.rule == "kernels-build":
        return last_true([step.operation == "clBuildProgram" for step in steps])
    if failure.kind == "refusal" or failure.rule == "freed-memory-returns":
        return last_refusal(steps)
    # Otherwise the last step failed if it is a check, or a query that may have answered with the wrong size. It cannot
    # be a comparison, since the trace marks one that fails.
    is_query = failure.kind == "query" and steps[-1].operation.startswith("clGet")
    is_other_check = steps[-1].is_check and steps[-1].operation != "compare"
    return len(steps) - 1 if is_query or is_other_check else last_refusal(steps)


def symptom_of(step: Step, failure: Failure) -> str:
    """How the failure of this step shows: one of the values of Reproducer.symptom."""
    if failure.how_it_failed != "failed":
        return "crash" if failure.how_it_failed == "crashed" else "hang"
    if failure.passed_when_shrunk or failure.rule == "call-returns-result":
        return "check"
    if step.illegal:
        return "accepted"
    if step.returned:
        return "any error" if step.returned.value in OUT_OF_MEMORY or step.operation == "succeeded" else "error"
    return "error" if step.operation == "clSVMAlloc" else "check"


def steps_up_to(index: int, steps: list[Step]) -> list[Step]:
    """The steps up to and including the one at `index`.

    Threads that are running there go on until they are joined, and a comparison goes on to the end of its host block.
    """
    threads_run = False
    for at, step in enumerate(steps):
        threads_run = (threads_run or step.thread != 0) and step.operation != "joined"
        comparison_continues = at + 1 < len(steps) and step.operation == steps[at + 1].operation == "compare"
        if at >= index and not threads_run and not comparison_continues:
            return steps[: at + 1]
    return [*steps, Step("joined")]


def without_irrelevant_calls(steps: list[Step]) -> list[Step]:
    """Removes queries whose answer is not checked, and calls whose error the test allowed, with their dependants."""
    kept: list[Step] = []
    missing: set[Object] = set()
    for step in steps:
        if step.operation == "blocked":
            kept.insert(-1, step)  # it belongs before the call that was blocked
        elif missing.intersection(step.uses) or (is_refused(step) and not step.fails):
            missing.update(step.creates)
        elif (
            step.fails
            or step.answer is not None
            or not (step.operation.startswith("clGet") or step.operation == "pitches")
        ):
            kept.append(step)
    return kept


def with_failure_marked(steps: list[Step], failure: Failure) -> tuple[list[Step], str]:
    """Returns the steps up to the failure, with `fails` set on the step that failed, and the symptom."""
    while steps and (
        steps[-1].operation in MARKERS
        or (failure.how_it_failed != "failed" and steps[-1].operation.startswith("clGet"))
    ):
        steps = steps[:-1]
    steps = without_failed_attempts(steps)
    index = failing_index(steps, failure) if steps else None
    if index is None:
        raise NoReproducer(f"the trace does not hold the check that failed: {failure.message}")
    step, symptom = steps[index], symptom_of(steps[index], failure)
    marked = [replace(step, fails=not failure.passed_when_shrunk)]
    if step.operation.startswith("clGet") and step.answer is None:
        marked = [replace(marked[0], answer=())]
    elif failure.rule == "call-returns-result":
        operation = "absent" if step.illegal else "exists"
        created = [item for item in step.creates if item.kind != "point"]
        marked = [step, *(Step(operation, (Ref(item),), step.line, step.thread, fails=True) for item in created)]
    others = [replace(other, fails=False) if other.fails else other for other in steps]
    steps = without_irrelevant_calls(
        steps_up_to(index + len(marked) - 1, [*others[:index], *marked, *others[index + 1 :]])
    )
    if not failure.passed_when_shrunk and not any(step.fails for step in steps):
        raise NoReproducer(f"it depends on an earlier call that failed: {failure.message}")
    return steps, symptom


def reproducer_of(failure: Failure, name: str, earlier_cases: bool = False) -> Reproducer:
    """The reproducer of a failure, with all of the case's checks. `name` is the trace's file name, for messages."""
    if failure.kind == "broken":
        raise NoReproducer(f"the test could not do its job, which says nothing about the driver: {failure.message}")
    if failure.rule == "memory-stays-bounded":
        raise NoReproducer(
            f"nothing would stop such a program from taking all of the machine's memory: {failure.message}"
        )
    if not failure.case_lines.is_complete:
        raise NoReproducer(f"its part of the trace is larger than the limit of {LARGEST_CASE >> 20} MiB")
    cases = [case.lines for case in failure.earlier_cases] if earlier_cases else []
    numbers_in_cases = {number for lines in cases for number, _ in lines}
    parser = Parser(name)
    shared_setup = parser.read([line for line in failure.shared_setup if line[0] not in numbers_in_cases])
    steps = [step for lines in cases for step in without_irrelevant_calls(without_failed_attempts(parser.read(lines)))]
    own_steps, symptom = with_failure_marked(parser.read(failure.case_lines.lines), failure)
    own_steps = with_loop_of_growth(own_steps)
    seconds = re.match(r"\d{1,6}", failure.option("--timeout") or "")
    timeout = max(int(seconds[0]) if seconds else DEFAULT_TIMEOUT, LEAST_TIMEOUT) * (1 if symptom == "hang" else 10)
    steps = with_dependencies(steps + own_steps, shared_setup + steps + own_steps)
    return Reproducer(failure, steps, symptom, timeout, ROUNDS_OF_A_RACE if failure.passed_when_shrunk else 1)


def with_overwritten_arguments(reproducer: Reproducer) -> Reproducer:
    """Has each command's patterns, regions and wait list, and each kernel argument, zeroed as clmemtest does."""

    def is_overwritten(step: Step) -> bool:
        takes_objects = re.search("Migrate|External|Semaphores|CommandBuffer", step.operation)
        return step.operation == "clSetKernelArg" or ((step.is_command or step.is_recorded) and not takes_objects)

    steps = [replace(step, overwrites_arguments=True) if is_overwritten(step) else step for step in reproducer.steps]
    return replace(reproducer, steps=steps)


def with_only_checks(reproducer: Reproducer, operations: Container[str]) -> Reproducer:
    """Removes the checks, except the one that failed and those with these operations.

    A check that an object is destroyed also waits for that, so it stays as a mere wait.
    """
    steps = []
    for step in reproducer.steps:
        if step.fails or not step.is_check or step.operation in operations:
            steps.append(step)
        elif step.operation == "destroyed":
            steps.append(replace(step, operation="await"))
    return replace(reproducer, steps=steps)
