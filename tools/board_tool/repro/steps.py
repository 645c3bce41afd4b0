"""A case as a list of steps: calls to the driver, and what the host does between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Union

from .data import Run
from .prototypes import PARAMETERS

MEMORY_OBJECTS = ("buffer", "sub_buffer", "image", "pipe")
POINTERS = ("host", "dma_buf", "mapping", "svm", "usm", "address")
# The host's steps that can show a fault. docs/architecture.md has all but two: `succeeded` is the opposite of its
# `ended_with`, and `absent` that of `exists`.
CHECKS = frozenset(
    ("compare", "tally", "guards", "pitches", "same", "aligned", "freed", "limits", "references")
    + ("pending", "complete", "opened", "alive", "destroyed", "succeeded", "exists", "absent")
)


class NoProgram(Exception):
    """The trace is sound, but makes no program."""


@dataclass(frozen=True, eq=False)
class Object:
    """An OpenCL object, or the memory behind a pointer."""

    kind: str
    index: int = 0  # of a root device


@dataclass(frozen=True)
class Ref:
    """An argument that names an object."""

    object: Object
    offset: int = 0
    form: str = ""  # `new` for an output, `&` for the address of the handle, `descriptor` and `&descriptor`


# A string is a constant's name, flags, a quoted text or one of the trace's words such as NULL. A tuple has values.
Value = Union[int, str, bytes, Ref, tuple[Any, ...]]


@dataclass(frozen=True)
class Error:
    name: str | None
    value: int


def refs_in(value: Value) -> Iterator[Ref]:
    if isinstance(value, Ref):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from refs_in(item)


def with_refs(values: tuple[Value, ...], change: Callable[[Ref], Ref]) -> tuple[Value, ...]:
    return tuple(
        with_refs(value, change) if isinstance(value, tuple) else change(value) if isinstance(value, Ref) else value
        for value in values
    )


@dataclass(frozen=True, eq=False)
class Step:
    verb: str  # a call's name, or the first word of a host's line
    arguments: tuple[Any, ...] = ()
    line: int = 0  # in the trace; it identifies the step while its arguments are reduced
    thread: int = 0
    result: Object | None = None
    returned: Error | None = None
    illegal: Error | None = None  # what the call must return
    allowances: tuple[str, ...] = ()  # what else it may return
    answer: tuple[Any, ...] | None = None  # of a query: the value and the bits to ignore, or () for any of its size
    runs: tuple[Run, ...] = ()  # what the host stores or expects, counted from its pointer
    pitches: tuple[int, ...] = ()  # of a mapped image, by which the trace counts offsets
    source: tuple[str, ...] = field(default=(), repr=False)
    unless_set: tuple[Object, ...] = ()  # a check passes if a timer has set one of these user events
    reuses: bool = False  # the call's arrays are zeroed once it returns
    by_kernel: bool = False  # a small kernel makes this copy
    fails: bool = False  # the case failed here

    @property
    def is_call(self) -> bool:
        return self.verb[2:3].isupper()

    @property
    def is_command(self) -> bool:
        return self.verb.startswith("clEnqueue")

    @property
    def is_recorded(self) -> bool:
        return self.verb.startswith("clCommand")

    @property
    def is_check(self) -> bool:
        return self.verb in CHECKS or self.answer is not None

    @cached_property
    def uses(self) -> list[Object]:
        refs = refs_in((self.arguments, self.answer or ()))
        return [*(ref.object for ref in refs if ref.form != "new"), *self.unless_set]

    @cached_property
    def makes(self) -> list[Object]:
        outputs = [ref.object for ref in refs_in(self.arguments) if ref.form == "new"]
        return [self.result, *outputs] if self.result else outputs

    @cached_property
    def named(self) -> dict[str, Any]:
        """The arguments that PARAMETERS has names for."""
        return dict(zip(PARAMETERS.get(self.verb, ()), self.arguments))

    @property
    def flags(self) -> list[str]:
        return str(self.named.get("flags", "")).split("|")

    @property
    def wait_list_position(self) -> int:
        """Of a command. The list's length is before it, and the command's own event or sync point after it."""
        return len(self.arguments) - (3 if self.is_recorded or self.result else 2)

    @property
    def waits(self) -> list[Object]:
        if not (self.is_command or self.is_recorded):
            return []
        return [ref.object for ref in refs_in(self.arguments[self.wait_list_position])]

    def of_kind(self, *kinds: str) -> list[Object]:
        return [used for used in self.uses if used.kind in kinds]

    def with_argument(self, position: int, value: Value) -> Step:
        return replace(self, arguments=(*self.arguments[:position], value, *self.arguments[position + 1 :]))

    def with_named(self, **values: Value) -> Step:
        changed = [values.get(name, value) for name, value in self.named.items()]
        return replace(self, arguments=(*changed, *self.arguments[len(changed) :]))

    def with_list(self, position: int, objects: list[Object]) -> Step:
        """Also sets the length, which is the argument before."""
        refs = tuple(Ref(item) for item in dict.fromkeys(objects))
        return self.with_argument(position - 1, len(refs)).with_argument(position, refs or "NULL")


def makers_in(steps: list[Step]) -> dict[Object, Step]:
    return {made: step for step in steps for made in step.makes}
