"""The step at which a case failed. The program ends there."""

from __future__ import annotations

from dataclasses import dataclass

from .steps import Cannot, Step
from .trace import Failure

# The three codes for no memory, CL_MAP_FAILURE, and that of a wait for a command which failed.
OUT_OF_MEMORY = (-4, -5, -6, -12, -14)
# The host's lines that can fail, with the classes of such a failure.
CHECKS = {
    **dict.fromkeys(("compare", "tally", "guards", "pitches", "same", "aligned", "freed"), ("data",)),
    **dict.fromkeys(("pending", "complete", "opened", "alive"), ("data",)),
    **dict.fromkeys(("destroyed", "references"), ("leak", "query", "data")),
    "answer": ("query", "data"),
    "limits": ("query",),
    "ended_with": ("refusal",),
}
MARKS = ("blocked", "out_of_memory", "joined")


@dataclass
class Case:
    steps: list[Step]
    culprit: Step
    # Whether the failure may stem from any step: what else holds memory, what damaged the heap, other threads.
    diffuse: bool


def without(steps: list[Step], dropped: set[Step]) -> list[Step]:
    """Also leaves out whatever uses what those would have made."""
    for step in steps:
        if any(thing.maker in dropped for thing in step.things):
            dropped.add(step)
    return [step for step in steps if step not in dropped]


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
    for step in reversed(left):
        if step not in dropped:
            dropped -= {*step.builds, *(thing.maker for thing in step.things)}
    return [step for step in left if step not in dropped]


def refused(step: Step) -> bool:
    return step.verb == "ended_with" or (step.returned is not None and step.illegal is None)


def ran_out(step: Step) -> bool:
    return refused(step) and (step.returned is None or step.returned.value in OUT_OF_MEMORY)


def find_refusal(steps: list[Step], failure: Failure) -> Step | None:
    if failure.rule == "kernels-build":
        return next((step for step in reversed(steps) if step.verb == "clBuildProgram"), None)
    troubles = [step for step in steps if refused(step)]
    # Other errors were borne, as when a driver cannot make an object resident.
    named = [step for step in troubles if step.verb == "ended_with" or f"{step.verb}(" in failure.text]
    if named or "clSVMAlloc" not in failure.text:
        return next(reversed(named or troubles), None)
    return next((step for step in reversed(steps) if step.verb == "clSVMAlloc"), None)


def find_culprit(steps: list[Step], failure: Failure) -> Step | None:
    last = steps[-1]
    if failure.ending != "failed":
        return last
    if wrong := [step for step in steps if step.differs and failure.kind == "data"]:
        return wrong[0]
    if failure.kind == "validation":
        return next((step for step in reversed(steps) if step.illegal), None)
    if failure.rule == "call-returns-result":
        return next((step for step in reversed(steps) if step.made and step.is_call), None)
    if failure.kind == "refusal" or failure.rule == "freed-memory-returns" or any(map(ran_out, steps)):
        return find_refusal(steps, failure)
    # A comparison that failed has said so, and a query may have answered with the wrong size.
    if last.verb != "compare" and failure.kind in CHECKS.get(last.verb, ()):
        return last
    return last if failure.kind == "query" and last.verb.startswith("clGet") and "bytes, not" in failure.text else None


def up_to(culprit: Step, steps: list[Step]) -> list[Step]:
    """Threads that run at the culprit go on to their end."""
    threads = reached = False
    for at, step in enumerate(steps):
        threads = (threads or step.thread != 0) and step.verb != "joined"
        reached = reached or step is culprit
        if reached and not threads:
            return steps[: at + 1]
    return [*steps, Step("joined")]


def cut_at_culprit(steps: list[Step], failure: Failure) -> Case:
    if failure.kind == "broken":
        raise Cannot(f"the test could not do its job, which says nothing about the driver: {failure.text}")
    if failure.rule == "memory-stays-bounded":
        raise Cannot(f"nothing would stop such a program from taking all of the machine's memory: {failure.text}")
    while steps and steps[-1].verb in MARKS:
        steps = steps[:-1]
    steps = without_failed_attempts(steps)
    culprit = find_culprit(steps, failure) if steps else None
    if culprit is None:
        raise Cannot(f"the trace does not hold the check that failed: {failure.text}")
    steps = up_to(culprit, steps)
    borne = {step for step in steps if refused(step) and not step.thread}
    steps = without(steps, borne - {culprit, *(thing.maker for thing in culprit.things)})
    if culprit not in steps:
        raise Cannot(f"it rests on an earlier call that failed: {failure.text}")
    starved = failure.kind in ("refusal", "leak") and (ran_out(culprit) or culprit.verb == "clSVMAlloc")
    starved = starved and "memory is not short" not in failure.text
    sudden = failure.ending == "crashed" and not culprit.illegal and culprit.verb.startswith(("clRel", "clCreateB"))
    return Case(steps, culprit, starved or sudden or any(step.thread for step in steps))
