"""The reproducer of a leak that shows as growth: one repetition of the trace in a loop, and a measure around it."""

from __future__ import annotations

from dataclasses import replace

from .steps import NoReproducer, Ref, Step
from .variables import Variables

# The expression for each resource that a `grows` line can name, from helpers.c.
MEASURES = {
    "heap": "heap_in_use()",
    "resident": "resident_memory()",
    "mappings": "mapping_count()",
    "threads": 'entries_in("/proc/self/task")',
    "descriptors": 'entries_in("/proc/self/fd")',
}


def with_loop_of_growth(steps: list[Step]) -> list[Step]:
    """Makes the steps behind the `repeated` line fit to run in a loop, in which nothing of the reproducer's own grows.

    If the case failed in another way, that line is only removed.
    """
    if steps[-1].operation != "grows":
        return [step for step in steps if step.operation != "repeated"]
    steps = [step for step in steps if step.operation not in ("clSetMemObjectDestructorCallback", "await")]
    start = next(at for at, step in enumerate(steps) if step.operation == "repeated")
    body = [step for step in steps[start + 1 : -1] if step.operation != "host"]
    blocks = [step for step in steps[start:] if step.operation == "host"]
    # A repetition may release what the one before it left, as in a chain of events. The next one then gets its own.
    created = [item for step in body for item in step.creates]
    released = [step.uses[0] for step in body if step.operation.startswith("clRelease")]
    handed_on = [
        Step("assign", (Ref(old), Ref(new)))
        for old in released
        for new in created
        if old not in created and new not in released and old.kind == new.kind
    ]
    return [*steps[:start], *blocks, steps[start], *body, *handed_on, replace(steps[-1], fails=True)]


def loop_statements(step: Step, grows: Step, variables: Variables) -> list[str]:
    """The C that starts the loop, for `repeated`, or that ends it and checks the growth, for `grows`."""
    resource, count, limit = grows.arguments
    if resource not in MEASURES:
        raise NoReproducer(f"a plain program cannot measure the growth of {resource} memory")
    before = variables.declare_static("size_t", "half_way")
    if step.operation == "grows":
        return ["}", f"EXPECT({MEASURES[resource]} < {before} + {limit});"]
    return [
        f"for (int repetition = 0; repetition < {count}; repetition++) {{",
        f"if (repetition == {count // 2}) {before} = {MEASURES[resource]};",
    ]


def with_loop_indented(statements: list[str]) -> list[str]:
    """Indents the body of the loop that loop_statements() has written, if there is one."""
    start = next((at for at, line in enumerate(statements) if line.startswith("for (int repetition")), None)
    if start is None:
        return statements
    end = len(statements) - statements[::-1].index("}") - 1
    return [f"  {line}" if start < at < end else line for at, line in enumerate(statements)]
