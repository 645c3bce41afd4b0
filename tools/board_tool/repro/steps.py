"""A case as a list of steps: calls to the driver, and what the host does between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Union

from .data import Segment
from .prototypes import PARAMETERS

MEMORY_OBJECTS = ("buffer", "sub_buffer", "image", "pipe")
POINTERS = ("host", "dma_buf", "mapping", "svm", "usm", "address")
# The steps in which the host checks something. docs/architecture.md explains them as lines of a trace, except for two:
# `succeeded` demands that a command did not fail, and `absent` that a pointer or a handle is NULL.
CHECKS = frozenset(
    ("compare", "tally", "guards", "pitches", "same", "aligned", "freed", "limits", "references")
    + ("pending", "complete", "opened", "alive", "destroyed", "succeeded", "exists", "absent", "grows")
)
DATA_CHECKS = frozenset(("compare", "tally"))  # the checks that find wrong data


class NoReproducer(Exception):
    """The trace is not damaged, but no reproducer can be made from it. The message says why."""


@dataclass(frozen=True, eq=False)
class Object:
    """An OpenCL object, or the memory behind a pointer."""

    kind: str  # `device`, `platform`, or one of the kinds in prototypes.py, such as `buffer`
    index: int = 0  # the position of a root device or a platform, as in device1


@dataclass(frozen=True)
class Ref:
    """An argument that names an object, or that points `offset` bytes into it."""

    object: Object
    offset: int = 0
    # `new` if the call creates the object, and `&` if it takes the handle's address. For a dma-buf, `descriptor` is a
    # new file descriptor, and `&descriptor` the address of its first one.
    form: str = ""


# An argument. A string is a constant's name, flags, a quoted text, or one of the trace's words such as NULL. A tuple is
# an array or a structure of further values.
Value = Union[int, str, bytes, Ref, tuple[Any, ...]]


@dataclass(frozen=True)
class Error:
    """An OpenCL error code, with its name if the trace gives one."""

    name: str | None
    value: int


def refs_in(value: Value) -> Iterator[Ref]:
    """All references to objects in a value, also those inside arrays and structures."""
    if isinstance(value, Ref):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from refs_in(item)


def with_changed_refs(values: tuple[Value, ...], change: Callable[[Ref], Ref]) -> tuple[Value, ...]:
    """The values, with `change` applied to each reference to an object."""

    def changed(value: Value) -> Value:
        if isinstance(value, tuple):
            return with_changed_refs(value, change)
        return change(value) if isinstance(value, Ref) else value

    return tuple(map(changed, values))


@dataclass(frozen=True, eq=False)
class Step:
    """One call to the driver, or one thing that the host does by itself, such as storing or comparing data.

    The host's steps are the lines of a trace that docs/architecture.md lists, and three that the tool adds. `blocked`
    says that the next call waited until the test's watchdog set a user event. `set_later` starts a timer thread that
    sets a user event, and `set_again` sets one that such a thread may already have set.
    """

    operation: str  # the name of the OpenCL function, or for a step of the host the first word of its line in the trace
    arguments: tuple[Any, ...] = ()
    line: int = 0  # the line's number in the trace, which identifies the step even after an edit of its arguments
    thread: int = 0
    result: Object | None = None  # the object that the step returns
    returned: Error | None = None  # the error that the call returned in the traced run
    illegal: Error | None = None  # set only for an illegal call: the error that it must return
    also_allowed: tuple[str, ...] = ()  # what else an illegal call may return: `or_out_of_memory`, `or_success`
    # What a query must answer: the value and the bits to ignore, or () for any value of the right size.
    answer: tuple[Any, ...] | None = None
    segments: tuple[Segment, ...] = ()  # the data that the host stores or expects, by offset from its pointer
    pitches: tuple[int, ...] = ()  # the row and slice pitch that a map of an image gave in the traced run
    source: tuple[str, ...] = field(default=(), repr=False)  # the lines of an OpenCL program's source
    passes_if_set: tuple[Object, ...] = ()  # a check also passes if a timer thread has set one of these user events
    overwrites_arguments: bool = False  # the arrays that the call was given are zeroed once it returns
    by_kernel: bool = False  # the step is a copy command, but a small kernel is to do the copying
    fails: bool = False  # the case failed at this step

    @property
    def is_call(self) -> bool:
        """Whether the step is an OpenCL call. Only such a name has a capital in third place, as in clFinish."""
        return self.operation[2:3].isupper()

    @property
    def is_command(self) -> bool:
        return self.operation.startswith("clEnqueue")

    @property
    def is_recorded(self) -> bool:
        """Whether the step records a command into a command buffer."""
        return self.operation.startswith("clCommand")

    @property
    def is_check(self) -> bool:
        return self.operation in CHECKS or self.answer is not None

    @cached_property
    def uses(self) -> list[Object]:
        """The objects that must exist before this step."""
        refs = refs_in((self.arguments, self.answer or ()))
        return [*(ref.object for ref in refs if ref.form != "new"), *self.passes_if_set]

    @cached_property
    def creates(self) -> list[Object]:
        """The objects that the step creates: first its result, then outputs such as its event."""
        outputs = [ref.object for ref in refs_in(self.arguments) if ref.form == "new"]
        return [self.result, *outputs] if self.result else outputs

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The step's arguments by the names of their parameters, as far as PARAMETERS gives names."""
        return dict(zip(PARAMETERS.get(self.operation, ()), self.arguments))

    @property
    def flags(self) -> list[str]:
        return str(self.parameters.get("flags", "")).split("|")

    @property
    def queue_properties(self) -> int:
        """The bits with which the step creates a queue, or 0 if it creates none."""
        properties = self.parameters["properties"] if self.operation.startswith("clCreateCommandQueue") else 0
        return int(properties[1] if isinstance(properties, tuple) else properties)

    @property
    def wait_list_position(self) -> int:
        """The position of a command's wait list among its arguments.

        The list's length comes before it, and the command's own event or sync point after it.
        """
        return len(self.arguments) - (3 if self.is_recorded or self.result else 2)

    @property
    def wait_list(self) -> list[Object]:
        """The events or sync points that the command waits for."""
        if not (self.is_command or self.is_recorded):
            return []
        return [ref.object for ref in refs_in(self.arguments[self.wait_list_position])]

    def used_of_kind(self, *kinds: str) -> list[Object]:
        return [used for used in self.uses if used.kind in kinds]

    def with_argument(self, position: int, value: Value) -> Step:
        return replace(self, arguments=(*self.arguments[:position], value, *self.arguments[position + 1 :]))

    def with_parameters(self, **values: Value) -> Step:
        """The step with other values for these parameters. A parameter that the step lacks is ignored."""
        changed = [values.get(name, value) for name, value in self.parameters.items()]
        return replace(self, arguments=(*changed, *self.arguments[len(changed) :]))

    def with_list(self, position: int, objects: list[Object]) -> Step:
        """The step with these objects as the list at `position`, and with their number as the argument before it."""
        refs = tuple(Ref(item) for item in dict.fromkeys(objects))
        return self.with_argument(position - 1, len(refs)).with_argument(position, refs or "NULL")


def creators_in(steps: list[Step]) -> dict[Object, Step]:
    """For each object, the step that creates it."""
    return {created: step for step in steps for created in step.creates}


def created_kernels(steps: list[Step], program: Step) -> set[str]:
    """The names of the kernels that the steps create from the OpenCL program which the step `program` creates."""
    creations = [step for step in steps if step.operation == "clCreateKernel" and step.uses == program.creates]
    return {creation.arguments[1].strip('"') for creation in creations}
